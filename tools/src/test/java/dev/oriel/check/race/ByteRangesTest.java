package dev.oriel.check.race;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ByteRangesTest {
    @Test
    void itHoldsExactlyTheBytesThatWereAdded() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            ByteRanges ranges = new ByteRanges();
            BitSet added = new BitSet();
            for (int left = random.nextInt(300); left > 0; left--) {
                int start = random.nextInt(4000);
                int end = start + 1 + random.nextInt(40);
                ranges.add(start, end);
                added.set(start, end);
            }
            List<List<Long>> expected = new ArrayList<>();
            for (int start = added.nextSetBit(0); start >= 0; start = added.nextSetBit(added.nextClearBit(start))) {
                expected.add(List.of((long) start, (long) added.nextClearBit(start)));
            }
            List<List<Long>> found = new ArrayList<>();
            ranges.drain((start, end) -> found.add(List.of(start, end)));
            assertEquals(expected, found, "seed " + seed);
        }
    }

    @Test
    void aStencilsStreamsTakeLittleMemory() {
        ByteRanges ranges = new ByteRanges();
        for (long at = 0; at < 800_000; at += 8) {
            for (long plane = 0; plane < 3; plane++) {
                ranges.add(plane * 1_000_000 + at, plane * 1_000_000 + at + 8);
            }
            assertTrue(ranges.size() <= 16, "holds " + ranges.size());
        }
    }
}
