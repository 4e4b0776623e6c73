package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.bootstrap.Loss;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CasualtiesTest {
    private final Casualties casualties = new Casualties();

    @Test
    void ofTwoRanksThatAccuseEachOtherOnlyOneIsEnded() {
        assertTrue(casualties.onReport(0, new Loss(1, "it was silent", true)));
        assertFalse(casualties.onReport(1, new Loss(0, "it was silent", true)));
        assertTrue(casualties.mustEnd(1));
        assertFalse(casualties.isLost(0));
    }

    @Test
    void aRanksOwnCauseIsGivenOnceAndOnOneLine() {
        casualties.onReport(0, new Loss(1, "its link closed", true));
        casualties.onReport(1, new Loss(1, "it threw\n\u001b[2Jthis", false));
        assertFalse(casualties.mustEnd(1));
        assertEquals(Optional.of("rank 1 is lost: it threw  [2Jthis"), casualties.nameEnded(1, 1));
        assertEquals(Optional.empty(), casualties.nameLost(1));
    }

    @Test
    void theReportOfTheRankThatKilledAnotherCountsThoughItIsReadSecond() throws InterruptedException {
        casualties.onReport(2, new Loss(1, "it was silent", Loss.Kind.DECLARED_AND_GONE));
        Thread waiter = Thread.currentThread();
        Thread.ofPlatform().daemon().start(() -> {
            while (waiter.getState() != Thread.State.TIMED_WAITING) {
                Thread.yield();
            }
            casualties.onReport(0, new Loss(1, "it was silent", true));
        });
        casualties.awaitReport(1, Duration.ofMinutes(1));
        assertEquals(Optional.of("rank 1 is lost: it was silent"), casualties.nameEnded(1, 137));
    }

    @Test
    void aRankThatNoOneSawRunningIsNamedByItsStatus() {
        casualties.onReport(0, new Loss(1, "its queue pair failed", Loss.Kind.DECLARED_AND_GONE));
        assertEquals(Optional.of("rank 1 ended with status 137 (signal 9)"), casualties.nameEnded(1, 137));
    }
}
