package mpi;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.jspecify.annotations.Nullable;

/** A program's arrays and NIO buffers as segments, and new buffers that other ranks can reach. */
final class Buffers {
    /** Small buffers share a slab, since Oriel maps only large segments, and only a few hundred. */
    private static final int SLAB_BYTES = 256 << 10;

    private static final int ALIGNMENT = 64;

    private static MemorySegment slab = MemorySegment.NULL;

    private Buffers() {}

    /** Throws unless the buffer can hold that base. Bytes and direct buffers can hold any values. */
    static MemorySegment segmentOf(@Nullable Object buffer, Base base) {
        Object array = buffer instanceof Buffer nio ? (nio.hasArray() ? nio.array() : nio) : buffer;
        boolean fits = array instanceof Buffer
                || array instanceof byte[]
                || (array != null && array.getClass().equals(base.arrayType));
        if (!fits || base == Base.OBJECT) {
            throw Errors.of(
                    buffer == null ? MPI.ERR_BUFFER : MPI.ERR_TYPE,
                    "the buffer is "
                            + (array == null
                                    ? "null"
                                    : "of type " + array.getClass().getSimpleName())
                            + ", and the datatype needs one of type " + base.arrayType.getSimpleName()
                            + ". Change one to suit the other");
        }
        return segmentOf(requireNonNull(buffer));
    }

    private static MemorySegment segmentOf(Object buffer) {
        if (buffer instanceof double[] array) {
            return MemorySegment.ofArray(array);
        } else if (buffer instanceof int[] array) {
            return MemorySegment.ofArray(array);
        } else if (buffer instanceof Buffer nio) {
            return whole(nio);
        } else if (buffer instanceof byte[] array) {
            return MemorySegment.ofArray(array);
        } else if (buffer instanceof long[] array) {
            return MemorySegment.ofArray(array);
        } else if (buffer instanceof float[] array) {
            return MemorySegment.ofArray(array);
        } else if (buffer instanceof char[] array) {
            return MemorySegment.ofArray(array);
        }
        return MemorySegment.ofArray((short[]) buffer);
    }

    /** As in Open MPI, a buffer's position and limit play no part. */
    static MemorySegment whole(Buffer buffer) {
        return MemorySegment.ofBuffer(
                buffer.remaining() == buffer.capacity()
                        ? buffer
                        : buffer.duplicate().clear());
    }

    static int elementBytes(Buffer buffer) {
        return switch (buffer) {
            case ByteBuffer _ -> Byte.BYTES;
            case CharBuffer _, ShortBuffer _ -> Short.BYTES;
            case IntBuffer _, FloatBuffer _ -> Integer.BYTES;
            case LongBuffer _, DoubleBuffer _ -> Long.BYTES;
        };
    }

    /** A direct buffer in native byte order. */
    static ByteBuffer allocate(int capacity, int elementBytes) {
        int bytes = Errors.requireInt((long) Errors.requireCount(capacity) * elementBytes);
        ByteBuffer buffer = World.hasStarted() && !World.hasFinished() && bytes > 0
                ? Errors.translating(() -> reachable(bytes)).asByteBuffer()
                : ByteBuffer.allocateDirect(bytes);
        return buffer.order(ByteOrder.nativeOrder());
    }

    private static synchronized MemorySegment reachable(int bytes) {
        if (bytes > SLAB_BYTES / 4) {
            return World.members().newAutoArena().allocate(bytes, ALIGNMENT);
        }
        if (slab.byteSize() < bytes) {
            slab = reachable(SLAB_BYTES);
        }
        MemorySegment memory = slab.asSlice(0, bytes);
        slab = slab.asSlice((long) Math.ceilDiv(bytes, ALIGNMENT) * ALIGNMENT);
        return memory;
    }
}
