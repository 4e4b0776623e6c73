package dev.oriel;

/**
 * A message was longer than the buffer. The buffer holds its beginning, the rest is dropped, and later ones are intact.
 */
public final class TruncatedMessageException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public TruncatedMessageException(String message) {
        super(message);
    }
}
