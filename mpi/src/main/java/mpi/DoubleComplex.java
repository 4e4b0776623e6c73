package mpi;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;

/** One item of {@link MPI#DOUBLE_COMPLEX} in a buffer. */
public final class DoubleComplex {
    private final DoubleBuffer parts;
    private final int offset;

    private DoubleComplex(DoubleBuffer parts, int offset) {
        this.parts = parts;
        this.offset = offset;
    }

    public static DoubleComplex get(DoubleBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(DoubleBuffer buffer, int index) {
        return new DoubleComplex(buffer, 2 * index);
    }

    public static DoubleComplex get(double[] array) {
        return get(array, 0);
    }

    public static DoubleComplex get(double[] array, int index) {
        return get(DoubleBuffer.wrap(array), index);
    }

    public static DoubleComplex get(ByteBuffer buffer) {
        return get(buffer, 0);
    }

    public static DoubleComplex get(ByteBuffer buffer, int index) {
        return get(buffer.asDoubleBuffer(), index);
    }

    public double getReal() {
        return parts.get(offset);
    }

    public double getImag() {
        return parts.get(offset + 1);
    }

    public void putReal(double real) {
        parts.put(offset, real);
    }

    public void putImag(double imaginary) {
        parts.put(offset + 1, imaginary);
    }

    public DoubleBuffer getBuffer() {
        return MPI.slice(parts, offset);
    }
}
