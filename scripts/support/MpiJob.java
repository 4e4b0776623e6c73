import mpi.MPI;
import mpi.MPIException;

/** Programs for the package mpi, in mpiJava's dialect. The argument names one. */
public class MpiJob {
    static class Token implements java.io.Serializable {
        int hops;
    }

    public static void main(String[] args) throws Exception {
        String[] own = MPI.Init(args);
        int rank = MPI.COMM_WORLD.Rank();
        int size = MPI.COMM_WORLD.Size();
        int next = (rank + 1) % size;
        Token[] token = {new Token()};
        switch (own[0]) {
            case "ring" -> {
                token[0].hops = rank + 1;
                MPI.COMM_WORLD.Sendrecv_replace(token, 0, 1, MPI.OBJECT, next, 0, MPI.ANY_SOURCE, 0);
                if (rank == 0) {
                    System.out.println("ring of " + token[0].hops + ", with " + String.join(" ", args));
                }
            }
            case "deadlock" -> MPI.COMM_WORLD.Recv(token, 0, 1, MPI.OBJECT, next, 0); // waits for ever
            case "death" -> {
                if (rank == 1) {
                    Runtime.getRuntime().halt(9);
                }
                try {
                    MPI.COMM_WORLD.Recv(token, 0, 1, MPI.OBJECT, MPI.ANY_SOURCE, 0);
                } catch (MPIException e) {
                    System.out.println("caught " + e.getCause().getClass().getSimpleName());
                }
            }
            case "unfinished" -> {
                if (rank == 0) {
                    for (int worker = 1; worker < size; worker++) {
                        MPI.COMM_WORLD.Recv(token, 0, 1, MPI.OBJECT, MPI.ANY_SOURCE, 0);
                    }
                    System.out.println("heard from all");
                } else {
                    Thread.sleep(500L * (rank - 1));
                    MPI.COMM_WORLD.Send(token, 0, 1, MPI.OBJECT, 0, 0);
                }
                return;
            }
            case "fatal" -> {
                MPI.Errorhandler_set(MPI.ERRORS_ARE_FATAL);
                MPI.COMM_WORLD.Send(token, 0, 2, MPI.OBJECT, next, 0);
            }
            default -> throw new IllegalArgumentException(own[0]);
        }
        MPI.Finalize();
    }
}
