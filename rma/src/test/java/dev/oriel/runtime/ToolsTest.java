package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The module {@code tools} is not on the class path of these tests. */
@Timeout(60)
class ToolsTest {
    @Test
    void aJobRunsWithoutThem() {
        Oriel.runLocal(2, Settings.defaults(), world -> assertEquals(2, world.allReduce(1L, Op.SUM)));
    }

    @ParameterizedTest
    @CsvSource({"check, true", "profile, folder"})
    void aSettingThatNeedsThemNamesTheMissingJar(String setting, String value) {
        Settings settings = Settings.defaults().with(setting, value);
        String message = assertThrows(OrielException.class, () -> Oriel.runLocal(2, settings, _ -> {}))
                .getMessage();
        assertTrue(message.contains("cannot join the job") && message.contains("oriel-tools.jar"), message);
    }
}
