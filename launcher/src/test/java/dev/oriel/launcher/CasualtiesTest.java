package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.bootstrap.Loss;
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
}
