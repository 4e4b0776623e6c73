package mpi;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;

/**
 * A program's operator in Open MPI's dialect. It overrides one of the two methods, and sets each item of the second
 * operand to that of the first combined with itself.
 */
public abstract class UserFunction {
    public UserFunction() {}

    public void call(Object inVec, Object inOutVec, int count, Datatype type) throws MPIException {
        throw Errors.of(MPI.ERR_OP, getClass().getName() + " does nothing. Override one of its two methods");
    }

    /** Calls the other method with arrays. */
    public void call(ByteBuffer in, ByteBuffer inOut, int count, Datatype type) throws MPIException {
        TypeMap value = TypeMap.of(type.openMpiBase);
        int length = (int) (in.remaining() / value.size);
        Object inVec = Array.newInstance(value.base.arrayType.componentType(), length);
        Object inOutVec = Array.newInstance(value.base.arrayType.componentType(), length);
        Data result = Data.of(inOutVec, 0, length, value);
        Data.of(inVec, 0, length, value).fill(MemorySegment.ofBuffer(in));
        result.fill(MemorySegment.ofBuffer(inOut));
        call(inVec, inOutVec, count, type);
        MemorySegment.ofBuffer(inOut).copyFrom(result.packed());
    }
}
