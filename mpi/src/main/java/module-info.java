/** The package {@code mpi} of MPJ Express and of Open MPI's Java bindings, on Oriel. */
module dev.oriel.mpi {
    requires transitive dev.oriel;

    exports mpi;
    exports mpjbuf;
    exports mpjdev;
}
