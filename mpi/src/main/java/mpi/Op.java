package mpi;

import org.jspecify.annotations.Nullable;

/** How a reduction combines two items: one of {@link MPI}'s constants, or a program's function. */
public final class Op implements Freeable {
    /** A program's function, of either dialect. The first items lie {@code offset} elements into the arrays. */
    interface Combination {
        void apply(Object lower, Object upper, int offset, int count, Datatype type);
    }

    final dev.oriel.@Nullable Op predefined;
    final @Nullable Combination function;

    /** Whether the function takes arrays of bytes, whatever the datatype. */
    final boolean takesBytes;

    @Nullable
    Operator lastUse;

    private final boolean commutes;
    private boolean isFreed;

    private Op(
            dev.oriel.@Nullable Op predefined, @Nullable Combination function, boolean takesBytes, boolean commutes) {
        this.predefined = predefined;
        this.function = function;
        this.takesBytes = takesBytes;
        this.commutes = commutes;
    }

    Op(dev.oriel.Op predefined) {
        this(predefined, null, false, true);
    }

    /** The function is applied in rank order, whether or not it commutes. */
    public Op(User_function function, boolean commute) throws MPIException {
        this(
                null,
                (lower, upper, offset, count, type) -> function.Call(lower, offset, upper, offset, count, type),
                false,
                commute);
    }

    /** The function is applied in rank order, whether or not it commutes. */
    public Op(UserFunction function, boolean commute) {
        this(
                null,
                (lower, upper, offset, count, type) -> function.call(
                        MPI.slice((byte[]) lower, offset), MPI.slice((byte[]) upper, offset), count, type),
                true,
                commute);
    }

    public boolean isCommutative() {
        return commutes;
    }

    @Override
    public void free() throws MPIException {
        if (predefined != null) {
            throw Errors.of(MPI.ERR_OP, "a predefined operator cannot be freed. Free only those that you made");
        }
        isFreed = true;
    }

    public boolean isNull() {
        return isFreed;
    }

    /** Does nothing. It is mpiJava's name for {@link #free}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"})
    public void finalize() throws MPIException {}
}
