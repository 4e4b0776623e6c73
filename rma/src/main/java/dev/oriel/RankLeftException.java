package dev.oriel;

/** The call needs a rank that has closed the window or the communicator. */
public final class RankLeftException extends OrielException {
    private static final long serialVersionUID = 1;

    /** The rank that left. */
    private final int rank;

    /** Creates an exception about a rank, with a message. */
    public RankLeftException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** Returns the rank that left, as numbered in the communicator of the call that threw. */
    public int rank() {
        return rank;
    }
}
