package dev.oriel.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** How an array is cut into one block for each rank of a grid, and which ghosts surround each block. */
final class BlockGrid {
    /**
     * The part of a box that one rank owns.
     *
     * @param box where it is in the array
     * @param image where it is in the box that was cut, which differs past a periodic edge
     */
    record Piece(int owner, Box box, Box image) {}

    /** A piece along one axis. */
    private record Stretch(int part, long start, long imageStart, long length) {}

    /** A length cut into parts that differ by at most one, the longer ones first. */
    private record Axis(long length, int parts, boolean periodic) {
        long startOf(int part) {
            return part * (length / parts) + Math.min(part, length % parts);
        }

        int partAt(long index) {
            long shortLength = length / parts;
            long longParts = length % parts;
            return (int)
                    (index < startOf((int) longParts) ? index / (shortLength + 1) : (index - longParts) / shortLength);
        }

        /** Moves an index that lies past an edge, and so stands for no element, back to that edge. */
        long clip(long index) {
            return periodic && length > 0 ? index : Math.clamp(index, 0, length);
        }

        List<Stretch> cut(long from, long to) {
            List<Stretch> stretches = new ArrayList<>();
            for (long at = clip(from); at < clip(to); at += stretches.getLast().length) {
                long index = Math.floorMod(at, length);
                int part = partAt(index);
                stretches.add(new Stretch(part, index, at, Math.min(clip(to) - at, startOf(part + 1) - index)));
            }
            return stretches;
        }
    }

    private final Box whole;
    private final GridShape grid;
    private final int ghosts;
    private final Axis[] axes;

    BlockGrid(long[] shape, GridShape grid, int ghosts) {
        whole = Box.whole(shape);
        this.grid = grid;
        this.ghosts = ghosts;
        int[] parts = grid.ranksPerAxis();
        axes = new Axis[shape.length];
        Arrays.setAll(axes, axis -> new Axis(shape[axis], parts[axis], grid.isPeriodic(axis)));
    }

    Box whole() {
        return whole;
    }

    GridShape grid() {
        return grid;
    }

    int ghosts() {
        return ghosts;
    }

    Box blockOf(int rank) {
        return around(rank, 0, false);
    }

    Box withGhosts(int rank) {
        return around(rank, ghosts, false);
    }

    /** How many of a rank's ghosts stand for an element. */
    long filledGhostsOf(int rank) {
        return around(rank, ghosts, true).elements() - blockOf(rank).elements();
    }

    /** Takes an index within the array. */
    int ownerOf(long[] index) {
        int owner = 0;
        for (int axis = 0; axis < axes.length; axis++) {
            owner = owner * axes[axis].parts + axes[axis].partAt(index[axis]);
        }
        return owner;
    }

    /** Cuts a box into pieces, none of them empty. What lies past an edge wraps around, or else is left out. */
    List<Piece> cut(Box box) {
        List<Piece> pieces = new ArrayList<>();
        if (box.elements() == 0) {
            return pieces;
        }
        List<List<Stretch>> stretches = IntStream.range(0, axes.length)
                .mapToObj(axis -> axes[axis].cut(box.start(axis), box.end(axis)))
                .toList();
        int count = stretches.stream().mapToInt(List::size).reduce(1, Math::multiplyExact);
        for (int i = 0; i < count; i++) {
            long[] start = new long[axes.length];
            long[] imageStart = new long[axes.length];
            long[] size = new long[axes.length];
            for (int axis = axes.length - 1, rest = i; axis >= 0; axis--) {
                List<Stretch> choices = stretches.get(axis);
                Stretch stretch = choices.get(rest % choices.size());
                rest /= choices.size();
                start[axis] = stretch.start;
                imageStart[axis] = stretch.imageStart;
                size[axis] = stretch.length;
            }
            pieces.add(new Piece(ownerOf(start), new Box(start, size), new Box(imageStart, size)));
        }
        return pieces;
    }

    /** The ranks whose block or ghosts hold an element of this rank's block. */
    int[] readersOf(int rank) {
        int[] coordinates = grid.coordinatesOf(rank);
        int[] readers = {0};
        for (int i = 0; i < axes.length; i++) {
            Axis axis = axes[i];
            int own = coordinates[i];
            int[] parts = IntStream.range(0, axis.parts)
                    .filter(part -> axis.cut(axis.startOf(part) - ghosts, axis.startOf(part + 1) + ghosts).stream()
                            .anyMatch(stretch -> stretch.part == own))
                    .toArray();
            readers = Arrays.stream(readers)
                    .flatMap(reader -> Arrays.stream(parts).map(part -> reader * axis.parts + part))
                    .toArray();
        }
        return readers;
    }

    /** At most how many pieces a block and its ghosts consist of. */
    double mostPieces() {
        double pieces = 1;
        for (Axis axis : axes) {
            double along = 1 + 2.0 * Math.ceilDiv(ghosts, Math.max(1, axis.length / axis.parts));
            pieces *= axis.periodic ? along : Math.min(along, axis.parts);
        }
        return pieces;
    }

    private Box around(int rank, int margin, boolean clipped) {
        int[] coordinates = grid.coordinatesOf(rank);
        long[] start = new long[axes.length];
        long[] size = new long[axes.length];
        for (int i = 0; i < axes.length; i++) {
            long from = axes[i].startOf(coordinates[i]) - margin;
            long to = axes[i].startOf(coordinates[i] + 1) + margin;
            start[i] = clipped ? axes[i].clip(from) : from;
            size[i] = (clipped ? axes[i].clip(to) : to) - start[i];
        }
        return new Box(start, size);
    }
}
