package dev.oriel.ffm.linux;

import dev.oriel.ffm.libc.Errno;
import org.jspecify.annotations.Nullable;

/**
 * The host or the process has no room for some memory. The message gives the cause and the cure, but names no rank. It
 * must not reach a program: the caller throws the API's {@code OutOfResourcesException} in its place.
 */
public final class ShortageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ShortageException(String message, @Nullable Errno cause) {
        super(message, cause);
    }

    /** Whether closing a descriptor would make room. */
    public boolean isOfDescriptors() {
        return getCause() instanceof Errno errno && errno.isOutOfDescriptors();
    }
}
