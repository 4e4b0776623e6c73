/** Oriel's calls into libc, libibverbs and libpmix. This is the one module that needs native access. */
@SuppressWarnings("module") // The modules that it exports to are built after it.
module dev.oriel.ffm {
    requires static org.jspecify;

    exports dev.oriel.ffm.libc to
            dev.oriel.rma,
            dev.oriel.rdma,
            dev.oriel.tcp;
    exports dev.oriel.ffm.pmix to
            dev.oriel.rma;
    exports dev.oriel.ffm.verbs to
            dev.oriel.rdma;
}
