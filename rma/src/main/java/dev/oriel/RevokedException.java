package dev.oriel;

/** A member has {@linkplain Communicator#revoke revoked} the communicator that the call needs. */
public final class RevokedException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public RevokedException(String message) {
        super(message);
    }
}
