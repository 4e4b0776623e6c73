/** Oriel's API and engine, with the shared-memory transport. Applications require {@code dev.oriel} instead. */
@SuppressWarnings("module") // The transports are built after it.
module dev.oriel.rma {
    requires dev.oriel.ffm;
    requires jdk.jfr;
    requires jdk.management;
    requires jdk.unsupported;
    requires org.agrona;
    requires static java.instrument;
    requires static jdk.incubator.vector;
    requires static transitive org.jspecify;

    exports dev.oriel;
    exports dev.oriel.memory to
            dev.oriel,
            dev.oriel.rdma,
            dev.oriel.tcp;
    exports dev.oriel.recovery to
            dev.oriel;
    exports dev.oriel.settings to
            dev.oriel.rdma,
            dev.oriel.tcp;
    exports dev.oriel.transport to
            dev.oriel.rdma,
            dev.oriel.tcp;

    uses dev.oriel.transport.TransportProvider;
}
