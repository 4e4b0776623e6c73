package mpi;

/** Something that a program frees when it has done with it. */
public interface Freeable {
    void free() throws MPIException;
}
