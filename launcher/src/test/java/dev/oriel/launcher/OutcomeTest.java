package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomeTest {
    /** Each exit is a status, followed by f if the rank had closed its world. */
    @ParameterizedTest
    @CsvSource({
        "false, 0f 0, 0",
        "false, 0f 3f 4f, 3",
        "false, 137 0f, 137",
        "true, 137 0f 0f, 0",
        "true, 1 0f, 0",
        "true, 137f 0f, 0",
        "true, 137 0f 3f, 3",
        "true, 5 137, 5",
    })
    void theStatusIsTheFirstFailureThatCounts(boolean survive, String exits, int expected) throws Exception {
        List<String> each = List.of(exits.split(" "));
        Outcome outcome = new Outcome(each.size(), survive);
        for (int rank = 0; rank < each.size(); rank++) {
            outcome.onExit(
                    Integer.parseInt(each.get(rank).replace("f", "")),
                    each.get(rank).endsWith("f"));
        }
        assertTrue(outcome.isOver());
        assertEquals(expected, outcome.await().status());
    }
}
