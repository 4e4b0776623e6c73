package dev.oriel.spi;

import dev.oriel.OrielException;

/** A call has failed because of a fault in another member's program. That member gets its own exception. */
public final class FailedElsewhereException extends OrielException {
    private static final long serialVersionUID = 1;

    public FailedElsewhereException(String message) {
        super(message);
    }
}
