package dev.oriel.transport;

/** A check has refused something that no healthy rank sends. This exception alone puts the blame on the sender. */
public final class DamagedRecordException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public DamagedRecordException(String fault) {
        super("a record with " + fault);
    }
}
