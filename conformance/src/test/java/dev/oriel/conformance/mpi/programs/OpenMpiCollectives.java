package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static mpi.MPI.SUM;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Comm;
import mpi.Datatype;
import mpi.DoubleComplex;
import mpi.DoubleInt;
import mpi.MPI;
import mpi.Op;
import mpi.Request;
import mpi.ShortInt;
import mpi.UserFunction;

/** Collectives, on three ranks. */
public final class OpenMpiCollectives extends Program {
    private static final int[] COUNTS = {1, 0, 2};
    private static final int[] PLACES = {3, 2, 0};

    public void broadcast() throws Exception {
        int[] data = {rank, rank};
        world.bcast(data, 1, INT, 1);
        assertInts(data, 1, rank);
        IntBuffer buffer = direct(rank);
        world.iBcast(buffer, 1, INT, 2).waitFor();
        assertInts(buffer, 2);
    }

    public void gatherAndScatter() throws Exception {
        int[] all = rank == 1 ? new int[3] : null;
        world.gather(new int[] {rank + 5}, 1, INT, all, 1, INT, 1);
        int[] own = new int[1];
        world.scatter(all, 1, INT, own, 1, INT, 1);
        assertInts(own, rank + 5);
    }

    public void gatherAndScatterInPlace() throws Exception {
        IntBuffer data = rank == 1 ? direct(0, 6, 0) : direct(rank + 5);
        world.iGather(data, 1, INT, 1).waitFor();
        if (rank != 1) {
            data.put(0, 0);
        }
        world.scatter(data, 1, INT, 1);
        assertInts(data, rank == 1 ? new int[] {5, 6, 7} : new int[] {rank + 5});
    }

    public void displacementsPlaceTheBlocks() throws Exception {
        int[] own = ints(COUNTS[rank], i -> 10 * (rank + 1) + i);
        int[] all = {-1, -1, -1, -1};
        world.allGatherv(own, own.length, INT, all, COUNTS, PLACES, INT);
        assertInts(all, 30, 31, -1, 10);
        int[] gathered = {-1, -1, -1, -1};
        world.gatherv(own, own.length, INT, gathered, COUNTS, PLACES, INT, 2);
        assertInts(gathered, rank == 2 ? all : new int[] {-1, -1, -1, -1});
        int[] back = new int[own.length];
        world.scatterv(all, COUNTS, PLACES, INT, back, back.length, INT, 0);
        assertInts(back, own);
    }

    public void allGatherInPlace() throws Exception {
        IntBuffer all = direct(ints(3, i -> i == rank ? rank + 1 : 0));
        world.iAllGather(all, 1, INT).waitFor();
        assertInts(all, 1, 2, 3);
    }

    public void allToAll() throws Exception {
        int[] out = ints(3, i -> 10 * rank + i);
        int[] in = new int[3];
        world.allToAll(out, 1, INT, in, 1, INT);
        assertInts(in, rank, 10 + rank, 20 + rank);
        int[] ones = {1, 1, 1};
        world.allToAllv(out, ones, new int[] {0, 1, 2}, INT, in, ones, new int[] {2, 1, 0}, INT);
        assertInts(in, 20 + rank, 10 + rank, rank);
        IntBuffer buffer = direct(0, 0, 0);
        Datatype[] types = {INT, INT, INT};
        world.allToAllw(direct(out), ones, new int[] {0, 4, 8}, types, buffer, ones, new int[] {8, 4, 0}, types);
        assertInts(buffer, in);
    }

    public void everyOperator() throws Exception {
        Op[] ops = {SUM, MPI.PROD, MPI.MIN, MPI.MAX, MPI.BAND, MPI.BOR, MPI.BXOR, MPI.LAND, MPI.LOR, MPI.LXOR};
        int[] results = new int[ops.length];
        for (int i = 0; i < ops.length; i++) {
            world.allReduce(new int[] {new int[] {3, 6, 7}[rank]}, MPI.slice(results, i), 1, INT, ops[i]);
        }
        assertInts(results, 16, 126, 3, 7, 2, 7, 2, 1, 1, 1);
        boolean[] flags = {true, rank == 0};
        world.allReduce(flags, 2, MPI.BOOLEAN, MPI.LAND);
        assertArrayEquals(new boolean[] {true, false}, flags);
    }

    public void aLargeSumInPlace() throws Exception {
        int[] data = ints(200_000, i -> i + rank);
        world.allReduce(data, data.length, INT, SUM);
        assertInts(data, ints(data.length, i -> 3 * i + 3));
        world.reduce(data, data.length, INT, MPI.MAX, 1);
        assertEquals(6, data[1]);
    }

    public void scansAndShares() throws Exception {
        int[] sum = new int[1];
        world.scan(new int[] {rank + 1}, sum, 1, INT, SUM);
        assertInts(sum, new int[] {1, 3, 6}[rank]);
        world.exScan(new int[] {rank + 1}, sum, 1, INT, SUM);
        assertInts(sum, rank == 0 ? sum[0] : new int[] {0, 1, 3}[rank]);
        world.reduceScatterBlock(ints(3, i -> i + rank), sum, 1, INT, SUM);
        assertInts(sum, 3 * rank + 3);
        int[] share = new int[COUNTS[rank]];
        world.reduceScatter(ints(3, i -> i + rank), share, COUNTS, INT, SUM);
        assertInts(share, new int[][] {{3}, {}, {6, 9}}[rank]);
    }

    /** Writes the digits of two numbers one after the other, so their order shows. */
    static Op joiningDigits() {
        return new Op(
                new UserFunction() {
                    @Override
                    public void call(Object lower, Object upper, int count, Datatype type) {
                        int[] result = (int[]) upper;
                        for (int i = 0; i < count; i++) {
                            result[i] = Integer.parseInt(((int[]) lower)[i] + "" + result[i]);
                        }
                    }
                },
                false);
    }

    public void aFunctionIsAppliedInRankOrder() throws Exception {
        int[] data = {rank + 1, 9 - rank};
        world.allReduce(data, 2, INT, joiningDigits());
        assertInts(data, 123, 987);
        Comm.reduceLocal(new int[] {4, 5}, data, 2, INT, SUM);
        assertInts(data, 127, 992);
    }

    public void pairsFindTheirRank() throws Exception {
        ByteBuffer pairs = MPI.newByteBuffer(2 * MPI.doubleInt.getExtent());
        for (int i = 0; i < 2; i++) {
            DoubleInt.Data pair = MPI.doubleInt.getData(pairs, i);
            pair.putValue(i == 0 ? rank % 2 : 4.5);
            pair.putIndex(rank);
        }
        world.allReduce(pairs, 2, MPI.DOUBLE_INT, MPI.MAXLOC);
        DoubleInt.Data first = MPI.doubleInt.getData(pairs, 0);
        DoubleInt.Data tie = MPI.doubleInt.getData(pairs, 1);
        assertEquals(
                List.of(1.0, 1, 4.5, 0), List.of(first.getValue(), first.getIndex(), tie.getValue(), tie.getIndex()));

        byte[] bytes = new byte[MPI.shortInt.getExtent()];
        ShortInt.Data least = MPI.shortInt.getData(bytes);
        least.putValue((short) -rank);
        least.putIndex(rank);
        world.allReduce(bytes, 1, MPI.SHORT_INT, MPI.MINLOC);
        assertInts(new int[] {least.getValue(), least.getIndex()}, -2, 2);
    }

    public void complexNumbersMultiply() throws Exception {
        double[] number = {0, rank + 1};
        world.allReduce(number, 1, MPI.DOUBLE_COMPLEX, MPI.PROD);
        assertEquals(-6, DoubleComplex.get(number).getImag());
        assertEquals(0, Math.abs(DoubleComplex.get(number).getReal()));
    }

    public void collectivesThatWereBegunEndInAnyOrderBesideMessages() throws Exception {
        IntBuffer scanned = direct(1);
        IntBuffer summed = direct(rank);
        IntBuffer got = direct(-1);
        Request receive = world.iRecv(got, 1, INT, previous, 0);
        Request[] begun = {world.iScan(scanned, 1, INT, SUM), world.iAllReduce(summed, 1, INT, SUM), world.iBarrier()};
        world.send(new int[] {rank}, 1, INT, next, 0);
        receive.waitFor();
        world.barrier();
        for (int i = begun.length - 1; i >= 0; i--) {
            begun[i].waitFor();
        }
        assertInts(new int[] {scanned.get(0), summed.get(0), got.get(0)}, rank + 1, 3, previous);
    }
}
