package dev.oriel;

/** A wait reached its time limit. What it awaited is still pending. */
public final class OrielTimeoutException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public OrielTimeoutException(String message) {
        super(message);
    }
}
