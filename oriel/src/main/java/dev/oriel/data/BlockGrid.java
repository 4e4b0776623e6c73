package dev.oriel.data;

import dev.oriel.data.DistributedArray.Patch;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** How an array is cut into a grid of blocks, which the ranks own in row-major order. */
final class BlockGrid {
    /** The part of a patch that one rank owns. */
    record Piece(int owner, Patch patch) {}

    /** A length cut into parts that differ by at most one, the longer ones first. */
    private record Axis(long length, int parts) {
        long startOf(int part) {
            return part * (length / parts) + Math.min(part, length % parts);
        }

        long lengthOf(int part) {
            return startOf(part + 1) - startOf(part);
        }

        int partAt(long index) {
            long shortLength = length / parts;
            long longParts = length % parts;
            return (int)
                    (index < startOf((int) longParts) ? index / (shortLength + 1) : (index - longParts) / shortLength);
        }
    }

    private final Axis down;
    private final Axis across;

    BlockGrid(long rows, long columns, int ranks) {
        int gridRows = ranks;
        // The least perimeter moves the fewest bytes. A tie goes to longer rows, which are contiguous.
        for (int candidate = ranks - 1; candidate >= 1; candidate--) {
            if (ranks % candidate == 0
                    && halfPerimeter(rows, columns, candidate, ranks) < halfPerimeter(rows, columns, gridRows, ranks)) {
                gridRows = candidate;
            }
        }
        down = new Axis(rows, gridRows);
        across = new Axis(columns, ranks / gridRows);
    }

    long rows() {
        return down.length();
    }

    long columns() {
        return across.length();
    }

    Patch blockOf(int rank) {
        Objects.checkIndex(rank, down.parts() * across.parts());
        int i = rank / across.parts();
        int j = rank % across.parts();
        return new Patch(down.startOf(i), across.startOf(j), down.lengthOf(i), across.lengthOf(j));
    }

    /** Cuts a patch within the array into pieces, none of them empty. */
    List<Piece> cut(Patch patch) {
        List<Piece> pieces = new ArrayList<>();
        long endRow = patch.row() + patch.rows();
        long endColumn = patch.column() + patch.columns();
        for (long row = patch.row(); row < endRow && patch.columns() > 0; ) {
            int i = down.partAt(row);
            long rows = Math.min(endRow, down.startOf(i + 1)) - row;
            for (long column = patch.column(); column < endColumn; ) {
                int j = across.partAt(column);
                long columns = Math.min(endColumn, across.startOf(j + 1)) - column;
                pieces.add(new Piece(i * across.parts() + j, new Patch(row, column, rows, columns)));
                column += columns;
            }
            row += rows;
        }
        return pieces;
    }

    private static double halfPerimeter(long rows, long columns, int gridRows, int ranks) {
        return (double) rows / gridRows + (double) columns * gridRows / ranks;
    }
}
