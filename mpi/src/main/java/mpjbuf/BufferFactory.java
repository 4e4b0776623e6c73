package mpjbuf;

/** Makes what a {@link Buffer} is built from. A buffer takes its own memory from the heap, as it needs it. */
public final class BufferFactory {
    private BufferFactory() {}

    public static void init(String algorithm) {}

    public static RawBuffer create(int size) {
        return () -> size;
    }

    public static void destroy(RawBuffer buffer) {}

    public static void shut() {}
}
