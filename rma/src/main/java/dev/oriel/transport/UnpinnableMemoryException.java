package dev.oriel.transport;

import dev.oriel.OrielException;

/** The kernel pins no memory of this kind, such as a writable mapping of a file since Linux 6.5. No limit is at fault. */
public final class UnpinnableMemoryException extends OrielException {
    private static final long serialVersionUID = 1;

    public UnpinnableMemoryException(String message, Throwable cause) {
        super(message, cause);
    }
}
