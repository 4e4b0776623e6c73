package dev.oriel.collective;

import dev.oriel.group.Context;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** An order of the members in which those of a host stand together. A member's <i>position</i> is its place in it. */
final class Placement {
    private final int[] members;
    private final int[] positions;

    /** The first position of each host, and then the number of members. */
    private final int[] starts;

    private Placement(Context context, boolean keepsRankOrder) {
        IntUnaryOperator hostOf =
                member -> context.engine().topology().hostOf(context.group().rankOf(member));
        int size = context.size();
        members = IntStream.range(0, size)
                .mapToLong(member -> (keepsRankOrder ? 0L : hostOf.applyAsInt(member)) << Integer.SIZE | member)
                .sorted()
                .mapToInt(key -> (int) key)
                .toArray();
        positions = new int[size];
        for (int position = 0; position < size; position++) {
            positions[members[position]] = position;
        }
        starts = IntStream.rangeClosed(0, size)
                .filter(at -> at % size == 0 || hostOf.applyAsInt(members[at]) != hostOf.applyAsInt(members[at - 1]))
                .toArray();
    }

    static Placement byHost(Context context) {
        return new Placement(context, false);
    }

    /** For operators that do not commute. Each run of consecutive members on one host counts as a host. */
    static Placement inRankOrder(Context context) {
        return new Placement(context, true);
    }

    int memberAt(int position) {
        return members[position];
    }

    int positionOf(int member) {
        return positions[member];
    }

    /** The member that far on in the ring of all positions, which enters and leaves each host once. */
    int after(int member, int distance) {
        return members[Math.floorMod(positions[member] + distance, members.length)];
    }

    int hosts() {
        return starts.length - 1;
    }

    int hostOf(int member) {
        int found = Arrays.binarySearch(starts, positions[member]);
        return found >= 0 ? found : -found - 2;
    }

    /** The first position of a host. The host after the last starts at the end. */
    int startOf(int host) {
        return starts[host];
    }

    int sizeOf(int host) {
        return starts[host + 1] - starts[host];
    }
}
