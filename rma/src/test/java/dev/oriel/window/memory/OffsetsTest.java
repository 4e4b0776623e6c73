package dev.oriel.window.memory;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class OffsetsTest {
    private static final long LIMIT = Attachments.OFFSET_LIMIT;

    @Test
    void theyNeverRunOutAndTheLongestUnusedComesBackFirst() {
        long bytes = 128 << 20;
        Offsets offsets = new Offsets();
        Set<Long> recent = new HashSet<>();
        List<Long> all = new ArrayList<>();
        for (int i = 0; i < 40_000; i++) {
            long start = offsets.take(bytes);
            assertTrue(start > 0 && start + bytes <= LIMIT, "attachment " + i + " is at " + start);
            assertTrue(recent.add(start), "attachment " + i + " came back early");
            all.add(start);
            if (i >= 7000) {
                recent.remove(all.get(i - 7000));
            }
            offsets.giveBack(start, bytes);
        }
    }

    @Property(tries = 30, seed = "1")
    void thoseInUseNeitherOverlapNorTouchAndAllComeBack(@ForAll long seed) {
        Random random = new Random(seed);
        Offsets offsets = new Offsets();
        TreeMap<Long, Long> used = new TreeMap<>();
        for (int i = 0; i < 3000; i++) {
            long bytes = random.nextLong(1L << random.nextInt(1, 36));
            long start = offsets.take(bytes);
            if (start != Offsets.NONE) {
                Map.Entry<Long, Long> below = used.floorEntry(start + bytes);
                assertFalse(below != null && below.getKey() + below.getValue() >= start);
                used.put(start, bytes);
            }
            Long victim = used.size() > 50 ? used.ceilingKey(random.nextLong(LIMIT)) : null;
            if (victim != null) {
                offsets.giveBack(victim, used.remove(victim));
            }
        }
        used.forEach(offsets::giveBack);
        assertEquals(Offsets.NONE, offsets.take(LIMIT));
        assertTrue(offsets.take(LIMIT - (1 << 20)) > 0);
    }
}
