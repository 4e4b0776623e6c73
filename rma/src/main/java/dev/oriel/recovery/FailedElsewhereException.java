package dev.oriel.recovery;

import dev.oriel.OrielException;

/** A call has failed for a fault of another member's program, which gets its own exception. */
public final class FailedElsewhereException extends OrielException {
    private static final long serialVersionUID = 1;

    public FailedElsewhereException(String message) {
        super(message);
    }
}
