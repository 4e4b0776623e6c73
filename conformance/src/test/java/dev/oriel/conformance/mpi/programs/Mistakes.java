package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static mpi.MPI.LONG;
import static mpi.MPI.OBJECT;
import static mpi.MPI.SUM;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.nio.IntBuffer;
import mpi.Comm;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Win;
import org.junit.jupiter.api.function.Executable;

/** Calls that would crash or corrupt a rank elsewhere. Each is refused, and the job goes on. */
public final class Mistakes extends Program {
    private final int[] four = new int[4];

    private void assertRefused(int errorClass, String text, Executable call) {
        String message = assertRefused(errorClass, call).getMessage();
        assertTrue(message.contains("ank " + rank) && message.contains(text), message);
    }

    public void badCountsAndOffsets() throws Exception {
        assertRefused(MPI.ERR_COUNT, "-1", () -> world.send(four, -1, INT, next, 0));
        assertRefused(MPI.ERR_BUFFER, "0 to 4 of a buffer that has 4", () -> world.recv(direct(four), 5, INT, next, 0));
        assertRefused(MPI.ERR_BUFFER, "3 to 4", () -> world.Send(four, 3, 2, INT, next, 0));
        assertRefused(MPI.ERR_BUFFER, "-1 to 0", () -> world.Bcast(four, -1, 2, INT, 0));
        assertRefused(MPI.ERR_BUFFER, "0 to 6", () -> world.send(four, 1, Datatype.Vector(3, 1, 3, INT), next, 0));
        assertRefused(MPI.ERR_BUFFER, "has 4", () -> world.allGather(four, 2, INT, new int[4], 2, INT));
        assertRefused(MPI.ERR_BUFFER, "has 4", () -> world.send(four, Integer.MAX_VALUE, INT, next, 0));
        assertRefused(MPI.ERR_ARG, "one for each rank", () -> world.allGatherv(four, new int[1], new int[1], INT));
        assertRefused(MPI.ERR_BUFFER, "has 3", () -> world.pack(four, 1, INT, new byte[3], 0));
    }

    public void badBuffersAndTypes() throws Exception {
        assertRefused(MPI.ERR_BUFFER, "null", () -> world.send(null, 1, INT, next, 0));
        assertRefused(MPI.ERR_TYPE, "double[]", () -> world.send(four, 1, DOUBLE, next, 0));
        assertRefused(MPI.ERR_TYPE, "int[][]", () -> world.Send(new int[2][2], 0, 1, INT, next, 0));
        assertRefused(MPI.ERR_TYPE, "boolean[]", () -> world.send(new boolean[1], 1, MPI.BYTE, next, 0));
        assertRefused(MPI.ERR_TYPE, "Integer", () -> world.Send(7, 0, 1, INT, next, 0));
        assertRefused(MPI.ERR_TYPE, "Object[]", () -> world.Send("text", 0, 1, OBJECT, next, 0));
        assertRefused(MPI.ERR_TYPE, "null", () -> world.send(four, 1, null, next, 0));
        assertRefused(MPI.ERR_BUFFER, "read-only", () -> world.recv(direct(1).asReadOnlyBuffer(), 1, INT, next, 0));
        assertRefused(
                MPI.ERR_TYPE, "Serializable", () -> world.Send(new Object[] {new Object()}, 0, 1, OBJECT, next, 0));
        assertRefused(MPI.ERR_OP, "objects", () -> world.allReduce(new Object[1], 1, OBJECT, SUM));
        assertRefused(MPI.ERR_ARG, "BIT_AND", () -> world.allReduce(new double[1], 1, DOUBLE, MPI.BAND));
    }

    public void badRanksAndTags() throws Exception {
        assertRefused(MPI.ERR_RANK, "" + size, () -> world.send(four, 1, INT, size, 0));
        assertRefused(MPI.ERR_RANK, "" + size, () -> world.Isend(new Object[1], 0, 1, OBJECT, size, 0));
        assertRefused(MPI.ERR_TAG, "-50000", () -> world.send(four, 1, INT, next, -50_000));
        assertRefused(MPI.ERR_ROOT, "" + size, () -> world.bcast(four, 1, INT, size));
        assertRefused(MPI.ERR_RANK, "twice", () -> world.getGroup().incl(new int[] {0, 0}));
        assertRefused(MPI.ERR_ARG, "more ranks", () -> world.createCart(new int[] {9}, new boolean[1], false));
        assertRefused(MPI.ERR_TOPOLOGY, "topology", () -> world.neighborAllGather(four, 1, INT, four, 1, INT));
    }

    public void ranksThatDisagreeAllHearOfIt() throws Exception {
        Intracomm copy = world.dup();
        assertThrows(MPIException.class, () -> copy.allReduce(four, rank == 0 ? 1 : 2, INT, SUM));
    }

    public void numbersAreNotTakenForObjects() throws Exception {
        world.Send(new long[] {1}, 0, 1, LONG, next, 0);
        assertRefused(MPI.ERR_TYPE, "no objects", () -> world.Recv(new Object[1], 0, 1, OBJECT, previous, 0));
    }

    public void aFreedOperatorRefuses() throws Exception {
        Op op = OpenMpiCollectives.joiningDigits();
        op.free();
        assertRefused(MPI.ERR_OP, "freed", () -> world.allReduce(four, 1, INT, op));
        assertRefused(MPI.ERR_OP, "predefined", SUM::free);
    }

    public void aFreedCommunicatorRefuses() throws Exception {
        Intracomm copy = world.dup();
        copy.free();
        assertRefused(MPI.ERR_COMM, "freed", copy::barrier);
        assertRefused(MPI.ERR_COMM, "null", MPI.COMM_NULL::Rank);
        assertRefused(MPI.ERR_COMM, "Finalize", world::free);
        assertRefused(MPI.ERR_OTHER, "once", () -> MPI.Init(new String[0]));
    }

    public void aWindowKeepsItsBoundsAndEpochs() throws Exception {
        assertRefused(MPI.ERR_BUFFER, "direct", () -> new Win(IntBuffer.wrap(four), 4, 1, MPI.INFO_NULL, world));
        assertRefused(MPI.ERR_SIZE, "5 elements", () -> new Win(direct(four), 5, 1, MPI.INFO_NULL, world));
        Win win = new Win(direct(four), 4, 1, MPI.INFO_NULL, world);
        assertRefused(MPI.ERR_RMA_SYNC, "epoch", () -> win.put(direct(1), 1, INT, next, 0, 1, INT));
        assertRefused(MPI.ERR_RMA_SYNC, "lock", () -> win.unlock(next));
        win.lock(MPI.LOCK_EXCLUSIVE, next, 0);
        assertRefused(MPI.ERR_RMA_SYNC, "already", () -> win.lock(MPI.LOCK_EXCLUSIVE, next, 0));
        assertRefused(MPI.ERR_DISP, "16", () -> win.put(direct(1), 1, INT, next, 4, 1, INT));
        assertRefused(MPI.ERR_RANK, "no rank 9", () -> win.get(direct(1), 1, INT, 9, 0, 1, INT));
        win.unlock(next);
        win.free();
    }

    public void whatIsLeftOutSaysSo() throws Exception {
        int unsupported = MPI.ERR_UNSUPPORTED_OPERATION;
        assertRefused(unsupported, "not supported", () -> world.spawn("a", null, 1, MPI.INFO_NULL, 0, null));
        assertRefused(unsupported, "not supported", () -> world.Create_intercomm(world, 0, 0, 0));
        assertRefused(unsupported, "MPI-IO", () -> {
            try {
                Class.forName("mpi.File")
                        .getConstructor(Comm.class, String.class, int.class)
                        .newInstance(world, "a", 0);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }
}
