package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.pmi.Loss;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RankFailuresTest {
    private final RankFailures failures = new RankFailures();

    @Test
    void ofTwoRanksThatAccuseEachOtherOnlyOneIsEnded() {
        assertTrue(failures.onReport(0, new Loss(1, "it was silent", true)));
        assertFalse(failures.onReport(1, new Loss(0, "it was silent", true)));
        assertTrue(failures.mustEnd(1));
        assertFalse(failures.isLost(0));
    }

    @Test
    void aRanksOwnCauseIsGivenOnceAndOnOneLine() {
        failures.onReport(0, new Loss(1, "its link closed", true));
        failures.onReport(1, new Loss(1, "it threw\n\u001b[2Jthis", false));
        assertFalse(failures.mustEnd(1));
        assertEquals(Optional.of("rank 1 is lost: it threw  [2Jthis"), failures.describeExit(1, 1));
        assertEquals(Optional.empty(), failures.describeLoss(1));
    }

    @Test
    void theReportOfTheRankThatKilledAnotherCountsThoughItIsReadSecond() throws InterruptedException {
        failures.onReport(2, new Loss(1, "it was silent", Loss.Kind.DECLARED_AND_GONE));
        Thread waiter = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            while (waiter.getState() != Thread.State.TIMED_WAITING) {
                Thread.yield();
            }
            failures.onReport(0, new Loss(1, "it was silent", true));
        });
        failures.awaitReport(1, Duration.ofMinutes(1));
        assertEquals(Optional.of("rank 1 is lost: it was silent"), failures.describeExit(1, 137));
    }

    @Test
    void aRankThatNoOneSawRunningIsNamedByItsStatus() {
        failures.onReport(0, new Loss(1, "its queue pair failed", Loss.Kind.DECLARED_AND_GONE));
        assertEquals(Optional.of("rank 1 ended with status 137 (signal 9)"), failures.describeExit(1, 137));
    }
}
