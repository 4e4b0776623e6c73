package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.conformance.Command;
import dev.oriel.conformance.Command.Result;
import dev.oriel.settings.Setting;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
    @Tag("slow")
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--help | exec",
                "run --help | --survive",
                "exec --version | oriel ",
                "bench --help | --transport",
            })
    void everyCommandExplainsItself(String arguments, String expected) throws Exception {
        Result run = Command.oriel(arguments.split(" ")).run();
        assertEquals(0, run.status());
        assertTrue(String.join("\n", run.out()).contains(expected), run::toString);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "run -n 0 A | expected 1 to 1024 ranks",
                "run -n 2 --transport pigeon A | expected auto, shm, rdma or tcp",
                "run -n 4 --virtual-hosts 2,1 A | places 3 ranks, but the job has 4",
                "run A | oriel run -n 4",
                "run -n 2 -Xmx1g A | as in -J-Xmx1g",
                "run -n 2 --grace soon A | --grace is 'soon': expected a time",
                "bench --nonsense | Unknown option",
            })
    void aMistakeIsRefusedBeforeAnyRankStarts(String arguments, String expected) throws Exception {
        Result run = Command.oriel(arguments.split(" ")).run();
        assertEquals(2, run.status());
        assertTrue(run.err().contains(expected) && !run.err().contains("\tat "), run.err());
    }

    @Test
    void infoShowsEverySettingWithItsSource() throws Exception {
        Result run = Command.oriel("info").with("ORIEL_FAILURE_TIMEOUT", "5s").run();
        String text = String.join("\n", run.out()).replaceAll(" +", " ");
        assertTrue(text.contains("failure-timeout 5s variable ORIEL_FAILURE_TIMEOUT"), text);
        assertTrue(text.contains("Max locked memory") && text.contains("127.0.0.1/8"), text);
        Setting.ALL.forEach(setting -> assertTrue(text.contains("\n " + setting.name() + " ")));
    }
}
