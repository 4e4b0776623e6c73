package dev.oriel.conformance.data;

import static dev.oriel.Communicator.NO_RANK;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.data.ProcessGrid;

class ProcessGridTest {
    @OnEveryTransport(ranks = 6, fabrics = Fabric.MIXED)
    void ranksLieInRowMajorOrder(Communicator world) {
        ProcessGrid open = ProcessGrid.of(world, 0, 0);
        ProcessGrid grid = open.periodic(0);
        int row = world.rank() / 2;
        int column = world.rank() % 2;
        assertArrayEquals(new int[] {3, 2}, grid.shape());
        assertArrayEquals(new int[] {row, column}, grid.coordinatesOf(world.rank()));
        assertEquals(world.rank(), grid.rankAt(row - 3, column));
        assertEquals((world.rank() + 4) % 6, grid.neighbour(0, -1));
        assertEquals((world.rank() + 2) % 6, grid.neighbour(0, Integer.MAX_VALUE));
        assertEquals(column == 0 ? world.rank() + 1 : NO_RANK, grid.neighbour(1, 1));
        assertEquals(NO_RANK, open.neighbour(0, 3));
        try (Communicator down = grid.along(0);
                Communicator all = grid.along(1, 0);
                Communicator alone = grid.along()) {
            assertEquals(row, down.rank());
            assertEquals(6 + 3 * column, down.allReduce(world.rank(), Op.SUM));
            assertEquals(world.rank(), all.rank());
            assertEquals(1, alone.size());
        }
    }

    @OnEveryTransport(ranks = 4, fabrics = Fabric.SHM)
    void aGridMustHoldEveryRank(Communicator world) {
        assertArrayEquals(new int[] {2, 1, 2}, ProcessGrid.of(world, 0, 1, 0).shape());
        for (int[] wrong : new int[][] {{}, {3, 0}, {2, 1}, {-2, -2}, {1 << 16, 1 << 16, 0}}) {
            assertThrows(IllegalArgumentException.class, () -> ProcessGrid.of(world, wrong));
        }
        ProcessGrid grid = ProcessGrid.of(world, 2, 2);
        assertThrows(IllegalArgumentException.class, () -> grid.rankAt(1));
        assertThrows(IndexOutOfBoundsException.class, () -> grid.periodic(2));
        assertThrows(IndexOutOfBoundsException.class, () -> grid.neighbour(-1, 1));
        assertThrows(IndexOutOfBoundsException.class, () -> grid.coordinatesOf(4));
    }
}
