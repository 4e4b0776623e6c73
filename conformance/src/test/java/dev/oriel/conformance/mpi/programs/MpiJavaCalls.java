package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static mpi.MPI.OBJECT;
import static mpi.MPI.SUM;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import mpi.Cartcomm;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Op;
import mpi.Request;
import mpi.Status;
import mpi.User_function;

/** What is particular to mpiJava's dialect, on four ranks. */
public final class MpiJavaCalls extends Program {
    private record Job(int number, String name) implements Serializable {}

    public void offsetsCountElements() throws Exception {
        int[] got = new int[4];
        Status status = world.Sendrecv(new int[] {0, 0, rank, 9}, 2, 2, INT, next, 3, got, 1, 3, INT, previous, 3);
        assertInts(got, 0, previous, 9, 0);
        assertInts(new int[] {status.source, status.tag, status.count, status.Get_count(INT)}, previous, 3, 2, 2);
        int[] all = new int[6];
        world.Allgather(new int[] {-1, rank}, 1, 1, INT, all, 2, 1, INT);
        assertInts(all, 0, 0, 0, 1, 2, 3);
        world.Allreduce(all, 3, all, 0, 2, INT, SUM);
        assertInts(all, 4, 8, 0, 1, 2, 3);
    }

    public void everyRankMaySend128KiBBeforeItReceives() throws Exception {
        int[] data = ints(32 << 10, i -> i + rank);
        world.Send(data, 0, data.length, INT, next, 0);
        world.Recv(data, 0, data.length, INT, previous, 0);
        assertInts(data, ints(data.length, i -> i + previous));
    }

    public void aSendThatWasBegunHasCopiedItsData() throws Exception {
        int[] data = ints(100_000, i -> i + rank);
        Request send = world.Isend(data, 0, data.length, INT, next, 0);
        Arrays.fill(data, -1);
        world.Recv(data, 0, data.length, INT, previous, 0);
        send.Wait();
        assertInts(data, ints(data.length, i -> i + previous));
    }

    public void objectsAreMatchedCountedAndKeptInOrder() throws Exception {
        Request[] sends = {
            world.Isend(new Object[] {"a", new Job(rank, "b"), null}, 1, 2, OBJECT, next, 1),
            world.Isend(new Object[] {new double[100_000]}, 0, 1, OBJECT, next, 2)
        };
        double[][] rows = new double[1][];
        world.Recv(rows, 0, 1, OBJECT, MPI.ANY_SOURCE, 2);
        assertEquals(100_000, rows[0].length);
        assertEquals(2, world.Probe(previous, 1).Get_count(OBJECT));
        Object[] got = {"x", "y", "z"};
        world.Irecv(got, 0, 3, OBJECT, previous, 1).Wait();
        assertArrayEquals(new Object[] {new Job(previous, "b"), null, "z"}, got);
        Request.Waitall(sends);
        assertEquals(0, world.Sendrecv_replace(got, 0, 1, OBJECT, MPI.PROC_NULL, 0, MPI.PROC_NULL, 0).count);
    }

    public void collectivesTakeObjects() throws Exception {
        String[] own = {"r".repeat(rank)};
        String[] all = new String[4];
        world.Allgather(own, 0, 1, OBJECT, all, 0, 1, OBJECT);
        assertArrayEquals(new String[] {"", "r", "rr", "rrr"}, all);
        String[] swapped = new String[4];
        world.Alltoall(all, 0, 1, OBJECT, swapped, 0, 1, OBJECT);
        assertEquals(Collections.nCopies(4, own[0]), List.of(swapped));
        world.Bcast(own, 0, 1, OBJECT, 2);
        assertEquals("rr", own[0]);
        Op join = new Op(
                new User_function() {
                    @Override
                    public void Call(Object lower, int lowerAt, Object upper, int upperAt, int count, Datatype type) {
                        ((Object[]) upper)[upperAt] = ((Object[]) lower)[lowerAt] + "" + ((Object[]) upper)[upperAt];
                    }
                },
                false);
        world.Scan(new String[] {"" + rank}, 0, own, 0, 1, OBJECT, join);
        assertEquals("0123".substring(0, rank + 1), own[0]);
    }

    public void aSecondThreadReceivesFromAnyRank() throws Exception {
        CompletableFuture<Integer> total = CompletableFuture.supplyAsync(
                () -> IntStream.range(0, size)
                        .map(_ -> world.Recv(new int[1], 0, 1, INT, MPI.ANY_SOURCE, 4).source)
                        .sum(),
                Thread.ofPlatform()::start);
        for (int to = 0; to < size; to++) {
            world.Send(new int[1], 0, 1, INT, to, 4);
        }
        assertEquals(6, total.get());
    }

    public void pairsHaveOneType() throws Exception {
        double[] best = new double[2];
        world.Allreduce(new double[] {rank % 2, rank}, 0, best, 0, 1, MPI.DOUBLE2, MPI.MAXLOC);
        assertArrayEquals(new double[] {1, 1}, best);
        int[] least = new int[2];
        world.Allreduce(new int[] {-rank, rank}, 0, least, 0, 1, MPI.INT2, MPI.MINLOC);
        assertInts(least, -3, 3);
    }

    public void markersSetTheBounds() throws Exception {
        Datatype type =
                Datatype.Struct(new int[] {1, 1, 1}, new int[] {-1, 0, 3}, new Datatype[] {MPI.LB, INT, MPI.UB});
        assertInts(new int[] {type.Lb(), type.Ub(), type.Extent(), type.Size()}, -1, 3, 4, 1);
        int[] got = new int[2];
        world.Sendrecv(ints(6, i -> i), 1, 2, type, next, 0, got, 0, 2, INT, previous, 0);
        assertInts(got, 1, 5);
    }

    public void aRankOutsideAGridGetsNull() throws Exception {
        Cartcomm ring = world.Create_cart(new int[] {3}, new boolean[] {true}, true);
        assertEquals(rank == 3, ring == null);
        if (ring != null) {
            assertEquals((rank + 2) % 3, ring.Shift(0, 4).rank_source);
            assertInts(ring.clone().Get().coords, rank);
        }
    }

    public void aRankThatCreateLeavesOutHasNoRank() throws Exception {
        Intracomm pair = world.Create(world.Group().Incl(new int[] {3, 1}));
        assertInts(new int[] {pair.Rank(), pair.Size()}, new int[] {MPI.UNDEFINED, 1, MPI.UNDEFINED, 0}[rank], 2);
        pair.Free();
        pair.Free();
        assertEquals(4, world.Split(MPI.UNDEFINED, 0).Size());
    }

    public void aReceiverMayNameMoreThanComes() throws Exception {
        int[] got = new int[3];
        world.Sendrecv(new int[] {7, 8}, 0, 2, INT, next, 0, got, 1, 100, INT, previous, 0);
        assertInts(got, 0, 7, 8);
        got[0] = rank;
        world.Bcast(got, 0, rank == 2 ? 1 : 3, INT, 2);
        assertInts(got, 2, 7, 8);
        world.Scatterv(ints(5, i -> 10 + i), 0, new int[] {2, 1, 1, 1}, new int[] {0, 2, 3, 4}, INT, got, 0, 3, INT, 0);
        assertInts(got, rank == 0 ? new int[] {10, 11, 8} : new int[] {11 + rank, 7, 8});
        int[] all = new int[8];
        world.Allgather(new int[] {rank + 1}, 0, 1, INT, all, 0, 2, INT);
        assertInts(all, 1, 0, 2, 0, 3, 0, 4, 0);
        if (rank == 0) {
            world.Bcast(all, 0, 8, INT, 0);
        } else {
            assertRefused(MPI.ERR_TRUNCATE, () -> world.Bcast(got, 0, 3, INT, 0));
        }
    }

    public void tagsMayBeNegative() throws Exception {
        int[] tags = {-1, MPI.ANY_TAG, Integer.MAX_VALUE, -32_768};
        for (int tag : tags) {
            world.Send(tags, 0, 0, INT, next, tag);
        }
        assertEquals(-32_768, world.Recv(tags, 0, 0, INT, previous, -32_768).tag);
        assertInts(
                ints(3, _ -> world.Recv(tags, 0, 0, INT, previous, MPI.ANY_TAG).tag),
                -1,
                MPI.ANY_TAG,
                Integer.MAX_VALUE);
    }

    public void aFunctionGetsAllItsItemsAtOnce() throws Exception {
        Op smallest = new Op(
                new User_function() {
                    @Override
                    public void Call(Object lower, int lowerAt, Object upper, int upperAt, int count, Datatype type) {
                        int[] merged = IntStream.concat(
                                        Arrays.stream((int[]) lower, lowerAt, lowerAt + count),
                                        Arrays.stream((int[]) upper, upperAt, upperAt + count))
                                .sorted()
                                .toArray();
                        System.arraycopy(merged, 0, upper, upperAt, count);
                    }
                },
                true);
        int count = 50_000;
        int[] own = ints(count, i -> 4 * i + rank);
        int[] result = new int[count];
        world.Allreduce(own, 0, result, 0, count, INT, smallest);
        assertInts(result, ints(count, i -> i));
        world.Scan(own, 0, result, 0, count, INT, smallest);
        assertInts(result, ints(count, i -> i / (rank + 1) * 4 + i % (rank + 1)));
    }

    public void onARingOfTwoEachBlockKeepsItsDirection() throws Exception {
        Cartcomm ring = world.Split(rank / 2, 0).Create_cart(new int[] {2}, new boolean[] {true}, false);
        int[] got = new int[2];
        ring.neighborAllToAll(new int[] {10 * rank, 10 * rank + 1}, 1, INT, got, 1, INT);
        assertInts(got, 10 * (rank ^ 1) + 1, 10 * (rank ^ 1));
    }

    public void packedBuffersHoldValuesAndObjects() throws Exception {
        mpjbuf.Buffer out = new mpjbuf.Buffer(8);
        int[] end = {
            world.Pack(new Object[] {"text"}, 0, 1, OBJECT, out, world.Pack(new int[] {rank}, 0, 1, INT, out, 0))
        };
        mpjbuf.Buffer in = new mpjbuf.Buffer(8);
        world.Sendrecv(out, 0, end[0], MPI.PACKED, next, 0, in, 0, end[0], MPI.PACKED, previous, 0);
        String[] text = new String[1];
        world.Unpack(in, world.Unpack(in, 0, end, 0, 1, INT), text, 0, 1, OBJECT);
        assertEquals(List.of(previous, "text"), List.of(end[0], text[0]));
        assertRefused(MPI.ERR_BUFFER, () -> world.Unpack(in, in.getSize(), end, 0, 1, INT));
    }
}
