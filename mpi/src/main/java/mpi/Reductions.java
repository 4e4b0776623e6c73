package mpi;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Window;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The collectives that combine data, for both dialects. A result is null where only the root has one. */
final class Reductions {
    private Reductions() {}

    static Collective reduce(int root, Data own, @Nullable Data result, Operator operator) {
        if (own instanceof ObjectData objects) {
            return members -> ObjectReductions.reduce(members, root, objects, result, operator);
        }
        MemorySegment room = result == null ? MemorySegment.NULL : result.room();
        dev.oriel.Op predefined = operator.predefined();
        Collective blocking = members -> {
            if (predefined != null) {
                members.reduce(root, own.packed(), room, operator.element(), predefined);
            } else {
                MemorySegment source = own.packed();
                members.reduce(root, source, room, operator.elementOf(source), requireNonNull(operator.reducer()));
            }
            if (result != null) {
                result.fill(room);
            }
        };
        return blocking.withAsyncIf(
                predefined != null && (result == null || result.isPlain()),
                members ->
                        members.reduceAsync(root, own.packed(), room, operator.element(), requireNonNull(predefined)));
    }

    static Collective allReduce(Data own, Data result, Operator operator) {
        if (own instanceof ObjectData objects) {
            return members -> {
                ObjectReductions.reduce(members, 0, objects, members.rank() == 0 ? result : null, operator);
                Moves.EXACT.broadcast(0, result).run(members);
            };
        }
        Collective blocking = members -> result.fill(allReduce(members, own.packed(), result.room(), operator));
        return blocking.withAsyncIf(
                operator.predefined() != null && result.isPlain(),
                members -> members.allReduceAsync(
                        own.packed(), result.room(), operator.element(), requireNonNull(operator.predefined())));
    }

    /** The counts are those of each rank's share. */
    static Collective reduceScatter(Data all, Data share, int[] counts, Operator operator) {
        if (all instanceof ObjectData objects) {
            return members -> ObjectReductions.reduceScatter(members, objects, share, counts, operator);
        }
        return members -> {
            dev.oriel.Op predefined = operator.predefined();
            if (predefined != null && Arrays.stream(counts).allMatch(count -> count == counts[0])) {
                MemorySegment source = all.packed();
                MemorySegment room = Data.apartFrom(source, share.room());
                members.reduceScatter(source, room, operator.element(), predefined);
                share.fill(room);
            } else {
                long before =
                        Arrays.stream(counts, 0, members.rank()).asLongStream().sum();
                share.fill(allReduce(members, all.packed(), Data.allocate(all.bytes()), operator)
                        .asSlice(before * all.type.size, share.bytes()));
            }
        };
    }

    static Collective scan(Data own, Data result, Operator operator, boolean isExclusive) {
        if (own instanceof ObjectData objects) {
            return members -> ObjectReductions.scan(members, objects, result, operator, isExclusive);
        }
        return members -> {
            MemorySegment room = result.room();
            MemoryLayout element = operator.elementOf(room);
            dev.oriel.Op predefined = operator.predefined();
            if (predefined != null && isExclusive) {
                members.exclusiveScan(own.packed(), room, element, predefined);
            } else if (predefined != null) {
                members.scan(own.packed(), room, element, predefined);
            } else if (isExclusive) {
                members.exclusiveScan(own.packed(), room, element, requireNonNull(operator.reducer()));
            } else {
                members.scan(own.packed(), room, element, requireNonNull(operator.reducer()));
            }
            if (!isExclusive || members.rank() > 0) {
                result.fill(room);
            }
        };
    }

    /** Sets {@code upper} to {@code lower} combined with it. A window of this rank alone does Oriel's arithmetic. */
    static void combine(Data lower, Data upper, Operator operator) {
        MemorySegment result = Data.allocate(lower.bytes()).copyFrom(lower.packed());
        if (operator.reducer() != null) {
            operator.reducer().combine(result, upper.packed());
        } else {
            Communicator world = World.internal();
            try (Communicator alone = world.subset(new int[] {world.rank()}, 0);
                    Window window = alone.allocate(result.byteSize())) {
                window.local().copyFrom(result);
                try (var _ = window.lockAll()) {
                    window.accumulate(0, 0, upper.packed(), operator.element(), requireNonNull(operator.predefined()));
                }
                result.copyFrom(window.local());
            }
        }
        upper.fill(result);
    }

    private static MemorySegment allReduce(
            Communicator members, MemorySegment source, MemorySegment result, Operator operator) {
        if (operator.predefined() != null) {
            members.allReduce(source, result, operator.element(), operator.predefined());
        } else {
            members.allReduce(source, result, operator.elementOf(source), requireNonNull(operator.reducer()));
        }
        return result;
    }
}
