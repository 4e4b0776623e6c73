/** Oriel's transport over InfiniBand and RoCE. */
@SuppressWarnings("module") // The launcher is built after it.
module dev.oriel.rdma {
    requires dev.oriel.ffm;
    requires dev.oriel.rma;
    requires org.agrona;

    exports dev.oriel.rdma to
            dev.oriel.launcher;

    provides dev.oriel.transport.TransportProvider with
            dev.oriel.rdma.RdmaProvider;
}
