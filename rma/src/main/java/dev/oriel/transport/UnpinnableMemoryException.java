package dev.oriel.transport;

import dev.oriel.OrielException;

/** The kernel cannot pin this kind of memory, whatever the limits: since Linux 6.5, a writable file mapping. */
public final class UnpinnableMemoryException extends OrielException {
    private static final long serialVersionUID = 1;

    public UnpinnableMemoryException(String message, Throwable cause) {
        super(message, cause);
    }
}
