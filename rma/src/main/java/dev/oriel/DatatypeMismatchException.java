package dev.oriel;

/** The two sides of a transfer describe different sequences of elements, or a message ends inside an element. */
public final class DatatypeMismatchException extends OrielException {
    private static final long serialVersionUID = 1;

    /** Creates an exception with a message. */
    public DatatypeMismatchException(String message) {
        super(message);
    }
}
