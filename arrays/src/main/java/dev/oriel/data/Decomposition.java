package dev.oriel.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** How an array is cut into one block for each rank of a grid, and which ghosts surround each block. */
final class Decomposition {
    /**
     * The part of a box that one rank owns.
     *
     * @param box where it is in the array
     * @param unwrapped the same elements, by their indices in the box that was cut. Past a periodic edge these lie
     *     outside the array
     */
    record Piece(int owner, Box box, Box unwrapped) {}

    /** A piece along one axis. */
    private record Interval(int part, long start, long unwrappedStart, long length) {}

    /** One axis, cut into parts whose lengths differ by at most one. The longer parts come first. */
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

        /** Clamps an index to the array, unless the axis is periodic. */
        long clip(long index) {
            return periodic && length > 0 ? index : Math.clamp(index, 0, length);
        }

        List<Interval> cut(long from, long to) {
            List<Interval> intervals = new ArrayList<>();
            for (long at = clip(from); at < clip(to); at += intervals.getLast().length) {
                long index = Math.floorMod(at, length);
                int part = partAt(index);
                intervals.add(new Interval(part, index, at, Math.min(clip(to) - at, startOf(part + 1) - index)));
            }
            return intervals;
        }
    }

    private final Box whole;
    private final GridShape grid;
    private final int ghosts;
    private final Axis[] axes;

    Decomposition(long[] shape, GridShape grid, int ghosts) {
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

    /** The number of a rank's ghosts that copy an element, which leaves out those past an edge that is not periodic. */
    long filledGhostsOf(int rank) {
        return around(rank, ghosts, true).elements() - blockOf(rank).elements();
    }

    /** The index must lie within the array. */
    int ownerOf(long[] index) {
        int owner = 0;
        for (int axis = 0; axis < axes.length; axis++) {
            owner = owner * axes[axis].parts + axes[axis].partAt(index[axis]);
        }
        return owner;
    }

    /**
     * Cuts a box into pieces, none of them empty. Indices past a periodic edge wrap around, and those past another edge
     * are left out.
     */
    List<Piece> cut(Box box) {
        List<Piece> pieces = new ArrayList<>();
        if (box.elements() == 0) {
            return pieces;
        }
        List<List<Interval>> intervals = IntStream.range(0, axes.length)
                .mapToObj(axis -> axes[axis].cut(box.start(axis), box.end(axis)))
                .toList();
        int count = intervals.stream().mapToInt(List::size).reduce(1, Math::multiplyExact);
        for (int i = 0; i < count; i++) {
            long[] start = new long[axes.length];
            long[] unwrappedStart = new long[axes.length];
            long[] size = new long[axes.length];
            for (int axis = axes.length - 1, rest = i; axis >= 0; axis--) {
                List<Interval> choices = intervals.get(axis);
                Interval interval = choices.get(rest % choices.size());
                rest /= choices.size();
                start[axis] = interval.start;
                unwrappedStart[axis] = interval.unwrappedStart;
                size[axis] = interval.length;
            }
            pieces.add(new Piece(ownerOf(start), new Box(start, size), new Box(unwrappedStart, size)));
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
                            .anyMatch(interval -> interval.part == own))
                    .toArray();
            readers = Arrays.stream(readers)
                    .flatMap(reader -> Arrays.stream(parts).map(part -> reader * axis.parts + part))
                    .toArray();
        }
        return readers;
    }

    /** An upper bound on the number of pieces in a block and its ghosts. */
    double maxPieces() {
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
