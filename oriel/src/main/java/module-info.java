/** One-sided communication over shared memory, RDMA and TCP. Run with {@code --enable-native-access=dev.oriel.ffm}. */
module dev.oriel {
    requires transitive dev.oriel.arrays;
    requires transitive dev.oriel.rma;
    requires dev.oriel.rdma;
    requires dev.oriel.tcp;
    requires dev.oriel.tools;
}
