package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A script takes the JVM's place, so that the watchdog's patience can be short. */
class ExecShellTest {
    private static final String COMPUTE = "while ((SECONDS < 5)); do :; done";

    @TempDir
    Path folder;

    @Tag("slow")
    @Test
    void theWatchdogSparesASilentRankThatRunsAndSaysWhyItKillsAnyOther() throws Exception {
        Path jvm = Files.writeString(
                folder.resolve("jvm"), "#!/usr/bin/env bash\necho \"$2\" >&\"${1#*=}\"\neval \"$3\"\n");
        Files.setPosixFilePermissions(jvm, PosixFilePermissions.fromString("rwx------"));
        List<Process> ranks = List.of(
                start(jvm, "2 1 it was silent", COMPUTE),
                start(jvm, "2 1 it was silent", "kill -STOP $$"),
                start(jvm, "2 0 it was declared dead", COMPUTE));
        try {
            assertEnds(ranks.get(0), 0, "");
            assertEnds(ranks.get(1), 137, "it was silent\n");
            assertEnds(ranks.get(2), 137, "it was declared dead\n");
        } finally {
            ranks.forEach(Process::destroyForcibly);
        }
    }

    private static Process start(Path jvm, String line, String work) throws IOException {
        return new ProcessBuilder(ExecShell.around(List.of(jvm.toString(), line, work), false)).start();
    }

    private static void assertEnds(Process rank, int status, String errors) throws Exception {
        assertTrue(rank.waitFor(Duration.ofSeconds(30)));
        assertEquals(errors, new String(rank.getErrorStream().readAllBytes(), UTF_8));
        assertEquals(status, rank.exitValue());
    }
}
