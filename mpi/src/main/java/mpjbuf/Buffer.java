package mpjbuf;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;

/**
 * What MPJ Express packs into, and sends as {@code MPI.PACKED}. It grows as needed. A program may also write it as
 * <i>sections</i> of one type each, and read those back after {@link #commit}.
 */
public class Buffer {
    /** A section starts with its type and its count. */
    private static final int HEADER_BYTES = 2 * Integer.BYTES;

    private final RawBuffer raw;
    private byte[] bytes = new byte[0];
    private int size;
    private int section;
    private int position;

    public Buffer(int capacity) {
        this(BufferFactory.create(capacity), 0, capacity);
    }

    public Buffer(RawBuffer raw, int offset, int capacity) {
        this.raw = raw;
    }

    public RawBuffer getStaticBuffer() {
        return raw;
    }

    /** Returns how many bytes have been written or received. */
    public int getSize() {
        return size;
    }

    /** Returns the contents, grown to at least a length. */
    public byte[] bytes(int length) {
        size = Math.max(size, length);
        if (length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(Math.max(length, raw.capacity()), 2 * bytes.length));
        }
        return bytes;
    }

    public void putSectionHeader(Type type) {
        section = position;
        next(HEADER_BYTES)
                .fill((byte) 0)
                .set(JAVA_INT_UNALIGNED, 0, List.of(Type.values()).indexOf(type));
    }

    public Type getSectionHeader() {
        section = position;
        return Type.values()[next(HEADER_BYTES).get(JAVA_INT_UNALIGNED, 0)];
    }

    public int getSectionSize() {
        return MemorySegment.ofArray(bytes).get(JAVA_INT_UNALIGNED, section + (long) Integer.BYTES);
    }

    public void commit() {
        position = 0;
    }

    public void clear() {
        position = 0;
    }

    public void free() {
        bytes = new byte[0];
        size = 0;
    }

    public void write(byte[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_BYTE, offset, count);
    }

    public void read(byte[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_BYTE, offset, count);
    }

    public void write(char[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_CHAR, offset, count);
    }

    public void read(char[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_CHAR, offset, count);
    }

    public void write(short[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_SHORT, offset, count);
    }

    public void read(short[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_SHORT, offset, count);
    }

    public void write(int[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_INT, offset, count);
    }

    public void read(int[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_INT, offset, count);
    }

    public void write(long[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_LONG, offset, count);
    }

    public void read(long[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_LONG, offset, count);
    }

    public void write(float[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_FLOAT, offset, count);
    }

    public void read(float[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_FLOAT, offset, count);
    }

    public void write(double[] source, int offset, int count) {
        write(MemorySegment.ofArray(source), ValueLayout.JAVA_DOUBLE, offset, count);
    }

    public void read(double[] destination, int offset, int count) {
        read(MemorySegment.ofArray(destination), ValueLayout.JAVA_DOUBLE, offset, count);
    }

    private void write(MemorySegment source, ValueLayout value, int offset, int count) {
        next(count * value.byteSize()).copyFrom(source.asSlice(offset * value.byteSize(), count * value.byteSize()));
        MemorySegment.ofArray(bytes).set(JAVA_INT_UNALIGNED, section + (long) Integer.BYTES, getSectionSize() + count);
    }

    private void read(MemorySegment destination, ValueLayout value, int offset, int count) {
        destination.asSlice(offset * value.byteSize()).copyFrom(next(count * value.byteSize()));
    }

    private MemorySegment next(long length) {
        position = Math.toIntExact(position + length);
        return MemorySegment.ofArray(bytes(position)).asSlice(position - length, length);
    }
}
