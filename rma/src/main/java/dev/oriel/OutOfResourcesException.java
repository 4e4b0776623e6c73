package dev.oriel;

import org.jspecify.annotations.Nullable;

/** Memory, file descriptors or pinned memory ran out. The message names the limit and how to raise it. */
public final class OutOfResourcesException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public OutOfResourcesException(String message) {
        super(message);
    }

    /** Creates an exception with a message and a cause. */
    public OutOfResourcesException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
