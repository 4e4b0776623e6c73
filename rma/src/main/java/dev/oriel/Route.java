package dev.oriel;

/** The transport by which this rank reaches another. See {@link Communicator#routeTo}. */
public enum Route {
    /** The other rank is this one. */
    SELF,
    /** Memory that both ranks map, on one host. */
    SHARED_MEMORY,
    /** InfiniBand or RoCE, through verbs. */
    RDMA,
    /** A socket. */
    TCP
}
