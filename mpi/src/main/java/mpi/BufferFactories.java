package mpi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The methods of {@link MPI} that make and slice NIO buffers. */
abstract class BufferFactories extends Constants {
    /** After {@link MPI#Init}, this and its kin return memory that ranks on the host can map, and that RDMA reaches. */
    public static ByteBuffer newByteBuffer(int capacity) {
        return Buffers.allocate(capacity, Byte.BYTES);
    }

    public static ByteBuffer slice(ByteBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice().order(ByteOrder.nativeOrder());
    }

    public static ByteBuffer slice(byte[] buf, int offset) {
        return slice(ByteBuffer.wrap(buf), offset);
    }

    public static CharBuffer newCharBuffer(int capacity) {
        return Buffers.allocate(capacity, Character.BYTES).asCharBuffer();
    }

    public static CharBuffer slice(CharBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static CharBuffer slice(char[] buf, int offset) {
        return slice(CharBuffer.wrap(buf), offset);
    }

    public static ShortBuffer newShortBuffer(int capacity) {
        return Buffers.allocate(capacity, Short.BYTES).asShortBuffer();
    }

    public static ShortBuffer slice(ShortBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static ShortBuffer slice(short[] buf, int offset) {
        return slice(ShortBuffer.wrap(buf), offset);
    }

    public static IntBuffer newIntBuffer(int capacity) {
        return Buffers.allocate(capacity, Integer.BYTES).asIntBuffer();
    }

    public static IntBuffer slice(IntBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static IntBuffer slice(int[] buf, int offset) {
        return slice(IntBuffer.wrap(buf), offset);
    }

    public static LongBuffer newLongBuffer(int capacity) {
        return Buffers.allocate(capacity, Long.BYTES).asLongBuffer();
    }

    public static LongBuffer slice(LongBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static LongBuffer slice(long[] buf, int offset) {
        return slice(LongBuffer.wrap(buf), offset);
    }

    public static FloatBuffer newFloatBuffer(int capacity) {
        return Buffers.allocate(capacity, Float.BYTES).asFloatBuffer();
    }

    public static FloatBuffer slice(FloatBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static FloatBuffer slice(float[] buf, int offset) {
        return slice(FloatBuffer.wrap(buf), offset);
    }

    public static DoubleBuffer newDoubleBuffer(int capacity) {
        return Buffers.allocate(capacity, Double.BYTES).asDoubleBuffer();
    }

    public static DoubleBuffer slice(DoubleBuffer buf, int offset) {
        return buf.duplicate().clear().position(offset).slice();
    }

    public static DoubleBuffer slice(double[] buf, int offset) {
        return slice(DoubleBuffer.wrap(buf), offset);
    }
}
