/**
 * All that Oriel asks of its platform: libc, libibverbs, the launcher, Linux, and what the JDK does not promise. This is
 * the one module that needs native access.
 */
@SuppressWarnings("module") // The modules that it exports to are built after it.
module dev.oriel.ffm {
    requires jdk.management;
    requires jdk.unsupported;
    requires static org.jspecify;

    exports dev.oriel.ffm.jdk to
            dev.oriel.arrays,
            dev.oriel.rdma,
            dev.oriel.rma,
            dev.oriel.tcp,
            dev.oriel.tools;
    exports dev.oriel.ffm.libc to
            dev.oriel.launcher,
            dev.oriel.rdma,
            dev.oriel.rma,
            dev.oriel.tcp;
    exports dev.oriel.ffm.linux to
            dev.oriel.launcher,
            dev.oriel.rma,
            dev.oriel.tools;
    exports dev.oriel.ffm.pmi to
            dev.oriel.launcher,
            dev.oriel.rma;
    exports dev.oriel.ffm.verbs to
            dev.oriel.rdma;
}
