package mpjbuf;

/** The memory of a {@link Buffer}. An interface, since programs are compiled to call it as one. */
public interface RawBuffer {
    int capacity();
}
