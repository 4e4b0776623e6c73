package dev.oriel;

import org.jspecify.annotations.Nullable;

/**
 * The root of Oriel's exceptions. This class itself is thrown when a wait is interrupted, a job cannot start or ranks
 * disagree in a collective. Bad arguments get the JDK's usual exceptions instead.
 */
public class OrielException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public OrielException(String message) {
        super(message);
    }

    /** Creates an exception with a message and a cause. */
    public OrielException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
