package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.IntBuffer;
import java.util.List;
import mpi.CartComm;
import mpi.Comm;
import mpi.DistGraphNeighbors;
import mpi.GraphComm;
import mpi.Group;
import mpi.Info;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.ShiftParms;

/** Groups, new communicators, attributes and topologies, on four ranks. */
public final class OpenMpiGroups extends Program {
    private int[] members(Group group) throws MPIException {
        return Group.translateRanks(group, ints(group.getSize(), i -> i), world.getGroup());
    }

    private int[] members(Comm comm) throws MPIException {
        int[] all = new int[comm.getSize()];
        comm.allGather(new int[] {rank}, 1, INT, all, 1, INT);
        assertInts(members(comm.getGroup()), all);
        return all;
    }

    public void groupsAreOrderedSets() throws Exception {
        Group all = world.getGroup();
        Group odd = all.rangeIncl(new int[][] {{3, 0, -2}});
        Group low = all.excl(new int[] {3, 2});
        assertInts(members(Group.union(odd, low)), 3, 1, 0);
        assertInts(members(Group.intersection(all, odd)), 1, 3);
        assertInts(members(Group.difference(low, odd)), 0);
        assertEquals(MPI.SIMILAR, Group.compare(odd, all.rangeExcl(new int[][] {{0, 3, 2}})));
        assertEquals(MPI.UNEQUAL, Group.compare(odd, low));
        assertEquals(MPI.IDENT, Group.compare(MPI.GROUP_EMPTY, Group.difference(all, all)));
        assertEquals(new int[] {MPI.UNDEFINED, 1, MPI.UNDEFINED, 0}[rank], odd.getRank());
    }

    public void splitLeavesOutTheUndefined() throws Exception {
        Intracomm part = world.split(rank == 1 ? MPI.UNDEFINED : 0, -rank);
        assertEquals(rank == 1, part.isNull());
        if (rank != 1) {
            assertInts(members(part), 3, 2, 0);
            part.free();
        }
        Intracomm host = world.splitType(Comm.TYPE_SHARED, 0, MPI.INFO_NULL);
        assertEquals(rank, members(host)[host.getRank()]);
    }

    public void onlyItsMembersMakeAGroupsCommunicator() throws Exception {
        Group pair = world.getGroup().incl(new int[] {2, 0});
        if (rank % 2 == 0) {
            assertInts(members(world.createGroup(pair, 7)), 2, 0);
        }
        assertEquals(rank % 2 == 1, world.create(pair).isNull());
    }

    public void aDuplicateHasTheAttributesAndItsOwnMessages() throws Exception {
        int key = Comm.createKeyval();
        world.setAttr(key, "kept");
        Intracomm copy = world.iDup();
        copy.getRequest().waitFor();
        world.deleteAttr(key);
        assertEquals("kept", copy.getAttr(key));
        assertNull(world.getAttr(key));
        assertEquals(MPI.CONGRUENT, Comm.compare(world, copy));
        assertEquals(MPI.IDENT, Comm.compare(copy, copy));
        copy.send(new int[1], 1, INT, next, 0);
        copy.probe(previous, 0);
        assertNull(world.iProbe(previous, 0));
        copy.recv(new int[1], 1, INT, previous, 0);
        assertTrue((Integer) world.getAttr(MPI.TAG_UB) > 1 << 30);
        assertEquals("MPI_COMM_WORLD", world.getName());
        assertInts(members(MPI.COMM_SELF), rank);
        assertTrue(Intercomm.getParent().isNull());
    }

    public void dimensionsAreBalanced() throws Exception {
        int[] dims = {0, 3, 0};
        CartComm.createDims(36, dims);
        assertInts(dims, 4, 3, 3);
    }

    public void aGridWrapsOnlyWhereItIsPeriodic() throws Exception {
        CartComm grid = world.createCart(new int[] {2, 2}, new boolean[] {false, true}, false);
        assertEquals(MPI.CART, grid.dup().getTopology());
        assertInts(grid.getCoords(2), 1, 0);
        assertEquals(3, grid.getRank(new int[] {1, -1}));
        assertEquals(rank % 2, grid.getTopo().getCoord(1));
        ShiftParms down = grid.shift(0, 1);
        assertEquals(rank < 2 ? MPI.PROC_NULL : rank - 2, down.getRankSource());
        assertEquals(rank < 2 ? rank + 2 : MPI.PROC_NULL, down.getRankDest());
        assertInts(members(grid.sub(new boolean[] {true, false})), rank % 2, rank % 2 + 2);
        assertEquals(
                rank == 3,
                world.createCart(new int[] {3}, new boolean[] {true}, false).isNull());
    }

    public void neighboursOnALineExchangeByDirection() throws Exception {
        CartComm line = world.createCart(new int[] {4}, new boolean[] {false}, false);
        IntBuffer got = direct(-1, -1);
        line.iNeighborAllToAll(direct(10 * rank, 10 * rank + 1), 1, INT, got, 1, INT)
                .waitFor();
        assertInts(got, rank == 0 ? -1 : 10 * previous + 1, rank == 3 ? -1 : 10 * next);
        line.free();
    }

    public void aGraphKnowsItsNeighbours() throws Exception {
        GraphComm star = world.createGraph(new int[] {3, 4, 5, 6}, new int[] {1, 2, 3, 0, 0, 0}, false);
        assertEquals(6, star.getDims().getEdgeCount());
        int[] got = new int[star.getNeighbors(rank).length];
        star.neighborAllGather(new int[] {rank}, 1, INT, got, 1, INT);
        assertInts(got, rank == 0 ? new int[] {1, 2, 3} : new int[] {0});
    }

    public void oneRankCanNameEveryEdge() throws Exception {
        int[] sources = rank == 2 ? new int[] {0, 1, 2, 3} : new int[0];
        GraphComm ring = world.createDistGraph(
                sources,
                ints(sources.length, _ -> 1),
                ints(sources.length, i -> (i + 1) % 4),
                ints(sources.length, i -> 10 + i),
                MPI.INFO_NULL,
                false);
        DistGraphNeighbors edges = ring.getDistGraphNeighbors();
        assertInts(
                new int[] {edges.getInDegree(), edges.getSource(0), edges.getSourceWeight(0), edges.getDestination(0)},
                1,
                previous,
                10 + previous,
                next);
        int[] got = new int[2];
        ring.neighborAllToAllv(
                new int[] {0, rank}, new int[] {1}, new int[] {1}, INT, got, new int[] {1}, new int[] {1}, INT);
        assertInts(got, 0, previous);
    }

    public void hintsKeepTheirOrder() throws Exception {
        Info info = new Info();
        info.set("b", "1");
        info.set("a", "2");
        Info copy = info.dup();
        info.delete("b");
        assertEquals(List.of(1, "2", "b", 2), List.of(info.size(), info.get("a"), copy.getKey(0), copy.size()));
    }
}
