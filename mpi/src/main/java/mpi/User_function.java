package mpi;

/** A program's operator in mpiJava's dialect. */
public abstract class User_function {
    public User_function() {}

    /** Sets each item of {@code inOutVec} to that of {@code inVec} combined with itself, in that order. */
    public abstract void Call(Object inVec, int inOffset, Object inOutVec, int inOutOffset, int count, Datatype type)
            throws MPIException;
}
