package dev.oriel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.settings.Setting;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @ParameterizedTest
    @ValueSource(strings = {"8192", "8k", "8K", "8KiB", " 8 kb ", "8 KIB", "0.0078125m", "8192 bytes"})
    void aSizeMayBeWrittenInManyWays(String size) {
        assertEquals(8192, Setting.EAGER_LIMIT.in(Settings.defaults().with("eager-limit", size)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"90", "90s", " 90 S", "1.5min", "90000ms", "1.5 minutes"})
    void soMayATime(String time) {
        assertEquals(
                Optional.of(Duration.ofSeconds(90)),
                Setting.FAILURE_TIMEOUT.in(Settings.defaults().with("failure-timeout", time)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"rdma-port", "ORIEL_RDMA_PORT", "oriel.rdma.port", " rdmaPort "})
    void andAName(String name) {
        assertEquals("2", Settings.defaults().with(name, " 2 ").get("rdma-port"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            transprot       | tcp    | the nearest is transport
            transport       | udp    | expected auto, shm, rdma or tcp
            eager-limit     | 1g     | at most 131072 bytes
            eager-limit     | -1     | a size such as
            failure-timeout | soon   | a time such as
            virtual-hosts   | 2,,1   | as in 2,1,1:tcp
            check           | maybe  | true or false
            """)
    void aMistakeIsNamed(String name, String value, String explanation) {
        String message = assertThrows(
                        IllegalArgumentException.class,
                        () -> Settings.defaults().with(name, value))
                .getMessage();
        assertTrue(message.contains(name) && message.contains(explanation), message);
    }
}
