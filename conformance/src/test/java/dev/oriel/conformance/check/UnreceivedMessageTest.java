package dev.oriel.conformance.check;

import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.check.Checked.assertClean;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.conformance.Fabric;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class UnreceivedMessageTest {
    private static final int RANKS = 6;
    private static final int TAG = 7031;

    /** The ranks finish in another order each time, and a rank that has finished must not count as a failure. */
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void everyRankWarnsOfItsOwnWhicheverFinishesFirst(Fabric fabric) {
        List<String> expected = IntStream.range(0, RANKS)
                .mapToObj(rank -> "Rank %d warns of a message that it never received:\n    rank %d sent it with tag %d"
                        .formatted(rank, opposite(rank), TAG))
                .toList();
        Queue<String> warnings = new ConcurrentLinkedQueue<>();
        Logger log = Logger.getLogger("dev.oriel");
        log.setFilter(record -> {
            int end = record.getMessage().indexOf(TAG + " at UnreceivedMessageTest.java");
            return end < 0 || !warnings.add(record.getMessage().substring(0, end) + TAG);
        });
        try {
            for (int round = 0; round < 5; round++) {
                warnings.clear();
                assertClean(fabric, RANKS, world -> world.send(opposite(world.rank()), TAG, longs(1)));
                assertEquals(expected, warnings.stream().sorted().toList());
            }
        } finally {
            log.setFilter(null);
        }
    }

    private static int opposite(int rank) {
        return (rank + RANKS / 2) % RANKS;
    }
}
