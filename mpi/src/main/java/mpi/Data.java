package mpi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Some items of a datatype in a program's buffer, checked to lie within it. Oriel moves them <i>packed</i>: back to back
 * in one segment, which is the buffer itself where it can be.
 */
abstract sealed class Data permits SegmentData, BooleanData, ObjectData {
    private static final long MAX_ARRAY_BYTES = 1 << 30;

    final TypeMap type;
    final long count;

    Data(TypeMap type, long count) {
        this.type = type;
        this.count = count;
    }

    /** The origin is that of the first item, in bytes from the start of the buffer. */
    static Data of(@Nullable Object buffer, long origin, long count, TypeMap type) {
        long span = type.span(count);
        if (span == 0 && type.base != Base.OBJECT) {
            return new SegmentData(MemorySegment.NULL, type, count);
        }
        long start = origin + type.bounds.trueLower();
        if (type.base == Base.OBJECT && (span == 0 || buffer instanceof Object[])) {
            Object[] array = buffer instanceof Object[] objects ? objects : new Object[0];
            requireWithin(start, span, (long) array.length * type.base.bytes, type);
            return new ObjectData(array, (int) (start / type.base.bytes), type, count);
        }
        if (type.base == Base.BOOLEAN && buffer instanceof boolean[] array) {
            requireWithin(start, span, array.length, type);
            return new BooleanData(array, (int) start, type, count);
        }
        MemorySegment memory = buffer instanceof mpjbuf.Buffer packed && type.base == Base.BYTE
                ? MemorySegment.ofArray(packed.bytes(Errors.requireInt(start + span)))
                : Buffers.segmentOf(buffer, type.base);
        requireWithin(start, span, memory.byteSize(), type);
        return new SegmentData(type.isDense(count) ? memory.asSlice(start, span) : memory.asSlice(start), type, count);
    }

    private static void requireWithin(long start, long span, long bufferBytes, TypeMap type) {
        if (span > 0 && (start < 0 || span > bufferBytes - start)) {
            int each = type.base.bytes;
            throw Errors.of(
                    MPI.ERR_BUFFER,
                    "the call needs elements " + Math.floorDiv(start, each) + " to "
                            + Math.floorDiv(start + span - 1, each) + " of a buffer that has " + bufferBytes / each
                            + ". Check its offset, count and datatype");
        }
    }

    /** Memory for packed data, which the garbage collector frees. */
    static MemorySegment allocate(long bytes) {
        return bytes <= MAX_ARRAY_BYTES
                ? MemorySegment.ofArray(new byte[(int) bytes])
                : Arena.ofAuto().allocate(bytes, Long.BYTES);
    }

    /** The source, or a copy of it if writing the result would change it. */
    static MemorySegment apartFrom(MemorySegment result, MemorySegment source) {
        return source.asOverlappingSlice(result).isEmpty()
                ? source
                : allocate(source.byteSize()).copyFrom(source);
    }

    /** Objects are packed by serialising them, so only their sender knows how many bytes they take. */
    final boolean hasObjects() {
        return type.base == Base.OBJECT;
    }

    /** Whether {@link #packed} and {@link #room} are the buffer itself. */
    boolean isPlain() {
        return false;
    }

    /** The size when packed. */
    long bytes() {
        return count * type.size;
    }

    abstract MemorySegment packed();

    /** Where packed items should arrive, before {@link #fill}. */
    MemorySegment room() {
        return allocate(bytes());
    }

    /** Puts packed items in their places. Fewer than all fill the first places. */
    abstract void fill(MemorySegment packed);

    /** As {@link #room}, where the sender has told its size. */
    final MemorySegment roomFor(long sent) {
        return !hasObjects() && sent == bytes() ? room() : allocate(sent);
    }

    /** Fills with what another rank has sent, which may be too much. */
    final void fillOrRefuse(MemorySegment packed) {
        if (!hasObjects()) {
            requireRoomFor(packed.byteSize());
        }
        fill(packed);
    }

    final void requireRoomFor(long sent) {
        if (sent > count * type.size) {
            throw Errors.of(
                    MPI.ERR_TRUNCATE,
                    sent + " bytes came, and the call has room for " + count * type.size + ". Give a larger count");
        }
    }

    /** The same items for sending, which later changes to the buffer do not reach. */
    Data snapshot() {
        return this;
    }
}
