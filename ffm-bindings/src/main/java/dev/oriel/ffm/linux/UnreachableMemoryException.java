package dev.oriel.ffm.linux;

import org.jspecify.annotations.Nullable;

/** Another process's memory cannot be mapped: it is gone, or this process may not see it. */
public final class UnreachableMemoryException extends Exception {
    private static final long serialVersionUID = 1;

    private boolean passing;

    UnreachableMemoryException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    static UnreachableMemoryException forNow(@Nullable Throwable cause) {
        UnreachableMemoryException e = new UnreachableMemoryException("its owner does not answer", cause);
        e.passing = true;
        return e;
    }

    /** Whether another attempt may succeed. */
    public boolean isTemporary() {
        return passing;
    }
}
