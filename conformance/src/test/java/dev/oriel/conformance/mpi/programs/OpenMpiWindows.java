package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static mpi.MPI.SUM;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.IntBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Win;

/** Windows, on three ranks or more. */
public final class OpenMpiWindows extends Program {
    private Win over(IntBuffer memory) throws MPIException {
        return new Win(memory, memory.capacity(), 1, MPI.INFO_NULL, world);
    }

    public void fencesCompletePutsAndGets() throws Exception {
        IntBuffer memory = direct(rank, -1, -1, -1);
        Win win = over(memory);
        IntBuffer got = direct(-1);
        win.fence(MPI.MODE_NOPRECEDE);
        win.put(direct(5, rank), 2, INT, next, 2, 2, INT);
        win.get(got, 1, INT, next, 0, 1, INT);
        win.fence(MPI.MODE_NOSTORE | MPI.MODE_NOSUCCEED);
        assertInts(memory, rank, -1, 5, previous);
        assertInts(got, next);
        assertEquals(List.of(16, 4), List.of(win.getAttr(MPI.WIN_SIZE), win.getAttr(MPI.WIN_DISP_UNIT)));
        win.free();
    }

    public void aDisplacementCountsTheTargetsUnits() throws Exception {
        IntBuffer memory = MPI.newIntBuffer(size + 1);
        Win win = new Win(memory, size + 1, rank + 1, MPI.INFO_NULL, world);
        win.fence(0);
        win.put(direct(7), 1, INT, next, 1, 1, INT);
        win.fence(0);
        assertInts(memory, ints(size + 1, i -> i == rank + 1 ? 7 : 0));
        win.free();
    }

    public void derivedTypesWorkOnBothSides() throws Exception {
        Datatype spaced = Datatype.createIndexed(new int[] {1, 1}, new int[] {1, 3}, INT);
        spaced.commit();
        IntBuffer memory = direct(0, 0, 0, 0, 0);
        Win win = over(memory);
        IntBuffer got = direct(-1, -1, -1, -1);
        win.fence(0);
        win.put(direct(1, 2), 2, INT, next, 1, 1, spaced);
        win.fence(0);
        win.accumulate(direct(0, 10, 0, 20), 1, spaced, next, 1, 1, spaced, SUM);
        win.fence(0);
        win.get(got, 1, spaced, next, 2, 2, INT);
        win.fence(0);
        assertInts(memory, 0, 0, 11, 0, 22);
        assertInts(got, -1, 11, -1, 0);
        win.free();
    }

    public void postAndStartPairNeighbours() throws Exception {
        IntBuffer memory = direct(-1);
        Win win = over(memory);
        for (int round = 0; round < 2; round++) {
            win.post(win.getGroup().incl(new int[] {previous}), 0);
            win.start(world.getGroup().incl(new int[] {next}), 0);
            win.put(direct(rank + round), 1, INT, next, 0, 1, INT);
            win.complete();
            if (round == 0) {
                win.waitFor();
            }
            while (round == 1 && !win.test()) {
                Thread.onSpinWait();
            }
            assertInts(memory, previous + round);
        }
        win.free();
    }

    public void aLockMakesAReadAndAWriteOneStep() throws Exception {
        Win win = over(direct(0));
        IntBuffer counter = direct(0);
        for (int round = 0; round < 20; round++) {
            win.lock(MPI.LOCK_EXCLUSIVE, 0, 0);
            win.get(counter, 1, INT, 0, 0, 1, INT);
            win.flush(0);
            win.put(counter.put(0, counter.get(0) + 1), 1, INT, 0, 0, 1, INT);
            win.unlock(0);
        }
        world.barrier();
        win.lock(MPI.LOCK_SHARED, 0, 0);
        win.rGet(counter, 1, INT, 0, 0, 1, INT).waitFor();
        win.unlock(0);
        assertInts(counter, 20 * size);
        win.free();
    }

    public void atomicsHandOutEachTicketOnce() throws Exception {
        Win win = over(direct(0, -1));
        IntBuffer ticket = direct(-1);
        IntBuffer before = direct(0);
        win.lockAll(0);
        win.fetchAndOp(direct(1), ticket, INT, 1, 0, SUM);
        win.compareAndSwap(direct(rank), direct(-1), before, INT, 1, 1);
        win.flushAll();
        int[] totals = {1 << ticket.get(0), before.get(0) == -1 ? 1 : 0};
        world.allReduce(totals, 2, INT, SUM);
        assertInts(totals, (1 << size) - 1, 1);
        win.rGetAccumulate(direct(0), 1, INT, ticket, 1, INT, 1, 0, 1, INT, MPI.NO_OP)
                .waitFor();
        win.unlockAll();
        assertInts(ticket, size);
        win.free();
    }

    public void anAllocatedWindowHasMemoryOfItsOwn() throws Exception {
        Win win = new Win(4, 1, MPI.INFO_NULL, world, MPI.newIntBuffer(4), Win.FLAVOR_PRIVATE);
        IntBuffer got = direct(0, 0);
        win.lock(MPI.LOCK_EXCLUSIVE, next, 0);
        win.rPut(direct(1, rank), 2, INT, next, 2, 2, INT).waitFor();
        win.flush(next);
        win.rAccumulate(direct(1, 1), 2, INT, next, 2, 2, INT, SUM).waitFor();
        win.getAccumulate(direct(0, 0), 2, INT, got, 2, INT, next, 2, 2, INT, MPI.REPLACE);
        win.unlock(next);
        assertInts(got, 2, rank + 1);
        win.free();
    }
}
