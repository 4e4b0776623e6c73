package dev.oriel.shm;

import org.jspecify.annotations.Nullable;

/** Another process's memory cannot be mapped: it is gone, or this process may not see it. */
public final class UnreachableMemoryException extends Exception {
    private static final long serialVersionUID = 1;

    UnreachableMemoryException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
