package dev.oriel.rdma;

/**
 * Counts the outstanding requests of all links, since an overrun of the completion queue is fatal. Unsignalled ones
 * count too: a failure completes them.
 */
final class CompletionBudget {
    private final int total;
    private int left;

    CompletionBudget(int total) {
        this.total = total;
        left = total;
    }

    int left() {
        return left;
    }

    /** Unsignalled requests on idle links are never given back, so they must not take more than half. */
    boolean isLow() {
        return left < total / 2;
    }

    void take(int requests) {
        left -= requests;
    }

    void giveBack(int requests) {
        left += requests;
    }
}
