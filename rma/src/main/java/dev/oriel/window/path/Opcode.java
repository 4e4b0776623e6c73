package dev.oriel.window.path;

public enum Opcode {
    PUT("put", false),
    GET("get", true),
    ACCUMULATE("accumulate", false),
    GET_ACCUMULATE("getAccumulate", true),
    FETCH_AND_OP("fetchAndOp", true),
    COMPARE_AND_EXCHANGE("compareAndExchange", true);

    public final String call;
    /** Whether data comes back from the target. */
    public final boolean fetches;

    Opcode(String call, boolean fetches) {
        this.call = call;
        this.fetches = fetches;
    }

    public boolean isAtomic() {
        return this != PUT && this != GET;
    }
}
