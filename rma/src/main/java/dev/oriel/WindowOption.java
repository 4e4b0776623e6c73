package dev.oriel;

/** A choice made when a {@link Window} is created. Every member must give the same options. */
public enum WindowOption {
    /**
     * The window's atomic calls (accumulate, get-accumulate, fetch-and-op, compare-and-exchange) take only {@code long}
     * elements at offsets that are multiples of 8. In return they take no lock, and over RDMA they run on the target's
     * NIC, without its CPU.
     */
    LONG_ATOMICS
}
