package dev.oriel.check.race;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.check.order.VectorClock;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class AccessMapTest {
    private static final List<Access.Kind> KINDS = List.of(Access.Kind.values());

    /** The model compares each new access with all earlier ones, byte by byte. */
    @Property(seed = "1", tries = 500)
    void findsAConflictExactlyWhenComparingAllPairsDoes(@ForAll long seed) {
        Random random = new Random(seed);
        AccessMap map = new AccessMap();
        List<Access> earlier = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            long start = random.nextInt(200);
            long second = start + 10 + random.nextInt(20);
            long[] ranges = {start, start + 1 + random.nextInt(10), second, second + 1 + random.nextInt(10)};
            Access access = new Access(
                    new Access.Category(0, KINDS.get(random.nextInt(KINDS.size())), 0),
                    "",
                    "line " + i,
                    new VectorClock(0, 1).now(),
                    ranges);

            List<Conflict> found = new ArrayList<>();
            map.findConflicts(access, _ -> true, _ -> false, found::add);

            assertEquals(
                    earlier.stream()
                            .anyMatch(old -> old.category.conflictsWith(access.category)
                                    && bytesOf(old).intersects(bytesOf(access))),
                    !found.isEmpty());
            found.forEach(conflict -> {
                BitSet both = bytesOf(conflict.first());
                both.and(bytesOf(access));
                assertTrue(conflict.start() < conflict.end()
                        && both.nextClearBit((int) conflict.start()) >= conflict.end());
            });
            map.add(access);
            earlier.add(access);
        }
    }

    private static BitSet bytesOf(Access access) {
        BitSet bytes = new BitSet();
        for (int i = 0; i < access.ranges.length; i += 2) {
            bytes.set((int) access.ranges[i], (int) access.ranges[i + 1]);
        }
        return bytes;
    }
}
