package mpi;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;

/** One item of {@link MPI#FLOAT_COMPLEX} in a buffer. */
public final class FloatComplex {
    private final FloatBuffer parts;
    private final int offset;

    private FloatComplex(FloatBuffer parts, int offset) {
        this.parts = parts;
        this.offset = offset;
    }

    public static FloatComplex get(FloatBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(FloatBuffer buffer, int index) {
        return new FloatComplex(buffer, 2 * index);
    }

    public static FloatComplex get(float[] array) {
        return get(array, 0);
    }

    public static FloatComplex get(float[] array, int index) {
        return get(FloatBuffer.wrap(array), index);
    }

    public static FloatComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    public static FloatComplex get(ByteBuffer buffer, int index) {
        return get(buffer.asFloatBuffer(), index);
    }

    public float getReal() {
        return parts.get(offset);
    }

    public float getImag() {
        return parts.get(offset + 1);
    }

    public void putReal(float real) {
        parts.put(offset, real);
    }

    public void putImag(float imaginary) {
        parts.put(offset + 1, imaginary);
    }

    public FloatBuffer getBuffer() {
        return MPI.slice(parts, offset);
    }
}
