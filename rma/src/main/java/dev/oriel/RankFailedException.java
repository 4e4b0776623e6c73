package dev.oriel;

/**
 * The call needs a rank that has died, or a lock that it held. The survivors can go on among themselves: see {@link
 * Communicator#shrink}.
 */
public final class RankFailedException extends OrielException {
    private static final long serialVersionUID = 1;

    /** The rank that died. */
    private final int rank;

    /** Creates an exception about a rank, with a message. */
    public RankFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** Returns the rank that died, as numbered in the communicator of the call that threw. */
    public int rank() {
        return rank;
    }
}
