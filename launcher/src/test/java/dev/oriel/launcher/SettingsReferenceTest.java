package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SettingsReferenceTest {
    @Test
    void theReferenceListsEverySettingAsTheCodeDeclaresIt() throws IOException {
        String table = Setting.ALL.stream()
                .map(setting -> "| `%s` | `%s` | `%s` | %s |"
                        .formatted(setting.name(), setting.variable(), setting.defaultText(), setting.description()))
                .collect(Collectors.joining("\n"));
        String documented = Files.readAllLines(Path.of("../docs/settings.md")).stream()
                .filter(line -> line.matches("\\| `[a-z-]+` \\| `ORIEL_.*"))
                .collect(Collectors.joining("\n"));
        assertEquals(table, documented);
    }
}
