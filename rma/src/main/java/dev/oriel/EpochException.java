package dev.oriel;

/** A call on a {@link Window} that its open epochs do not allow. Nothing was sent, and the window stays usable. */
public final class EpochException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public EpochException(String message) {
        super(message);
    }
}
