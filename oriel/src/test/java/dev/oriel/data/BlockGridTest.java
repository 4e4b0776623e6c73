package dev.oriel.data;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.data.BlockGrid.Piece;
import dev.oriel.data.DistributedArray.Patch;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class BlockGridTest {
    @Property(seed = "1", tries = 500)
    void piecesCoverAPatchOnceAndLieInTheirOwnersBlocks(
            @ForAll @IntRange(max = 20) int rows,
            @ForAll @IntRange(max = 20) int columns,
            @ForAll @IntRange(min = 1, max = 30) int ranks,
            @ForAll long seed) {
        Random random = new Random(seed);
        int row = random.nextInt(rows + 1);
        int column = random.nextInt(columns + 1);
        Patch patch = new Patch(row, column, random.nextInt(rows - row + 1), random.nextInt(columns - column + 1));
        BlockGrid grid = new BlockGrid(rows, columns, ranks);

        List<Piece> pieces = grid.cut(patch);

        assertEquals(cellsOf(Stream.of(patch)), cellsOf(pieces.stream().map(Piece::patch)));
        assertEquals(pieces.size(), pieces.stream().map(Piece::owner).distinct().count());
        for (Piece piece : pieces) {
            assertTrue(cellsOf(Stream.of(grid.blockOf(piece.owner()))).containsAll(cellsOf(Stream.of(piece.patch()))));
        }
        assertEquals(
                cellsOf(Stream.of(new Patch(0, 0, rows, columns))),
                cellsOf(IntStream.range(0, ranks).mapToObj(grid::blockOf)));
    }

    @Test
    void blocksAreAsSquareAsTheRanksAllow() {
        assertEquals(new Patch(50, 50, 50, 50), new BlockGrid(100, 100, 4).blockOf(3));
        assertEquals(new Patch(50, 0, 50, 100), new BlockGrid(100, 100, 2).blockOf(1));
        assertEquals(new Patch(0, 750, 1, 250), new BlockGrid(1, 1000, 4).blockOf(3));
    }

    private static List<Long> cellsOf(Stream<Patch> patches) {
        return patches.flatMapToLong(patch -> LongStream.range(0, patch.rows() * patch.columns())
                        .map(i -> (patch.row() + i / patch.columns()) * 100 + patch.column() + i % patch.columns()))
                .sorted()
                .boxed()
                .toList();
    }
}
