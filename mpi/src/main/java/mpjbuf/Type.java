package mpjbuf;

/** What a section of a {@link Buffer} holds. */
public enum Type {
    BYTE,
    CHAR,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE
}
