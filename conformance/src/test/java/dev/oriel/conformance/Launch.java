package dev.oriel.conformance;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;

/**
 * Starts a job of real processes through {@code oriel run}.
 *
 * {@snippet :
 * try (LaunchedJob job = Launch.on(Fabric.TCP, 3).options("--survive").start(Recovers.class)) {
 *     job.awaitLines("ready", 3);
 *     job.signal(1, "KILL");
 *     job.assertSucceeds();
 * }
 * }
 */
public final class Launch {
    private final Command command = Command.oriel("run");

    private Launch() {}

    /** Without a real device, the virtual hosts of a mixed job are joined by TCP. */
    public static Launch on(Fabric fabric, int ranks) {
        assumeTrue(!Scale.isSlow() || Fabric.selected().contains(fabric), "starting processes is dear here");
        return new Launch()
                .jvmFlags(Scale.jvmFlags())
                .options("-n", Integer.toString(ranks), "--" + fabric.settingName(), fabric.settingValue(ranks))
                .jvmFlags(
                        "-ea",
                        Command.temporaryFolderFlag(),
                        "-XX:TieredStopAtLevel=1",
                        "-Doriel.tcp-zero-copy=" + Job.ZERO_COPY,
                        "-Dconformance.slow=" + Scale.isSlow(),
                        "-Dconformance.seed=" + Job.SEED);
    }

    /** Compiles as a user's job does. Otherwise ranks leave out the optimising compiler, which doubles their start. */
    public Launch optimised() {
        return jvmFlags("-XX:TieredStopAtLevel=4");
    }

    /** Adds options of {@code oriel run}. */
    public Launch options(String... words) {
        command.arguments(words);
        return this;
    }

    /** Adds flags of each rank's JVM. A setting is {@code -Doriel.NAME=VALUE}. */
    public Launch jvmFlags(String... flags) {
        for (String flag : flags) {
            options("-J", flag);
        }
        return this;
    }

    /** Puts a command such as {@code prlimit} in front of the launcher. */
    public Launch under(String... words) {
        command.under(words);
        return this;
    }

    public Launch withinSeconds(int seconds) {
        command.withinSeconds(seconds);
        return this;
    }

    /** Starts the ranks. Each makes its program by the one constructor, which takes the arguments as strings. */
    public LaunchedJob start(Class<? extends RankProgram> program, String... arguments) throws IOException {
        return command.arguments(LaunchedRank.class.getName(), program.getName())
                .arguments(arguments)
                .start();
    }

    /** Runs a job to its end, asserts that it succeeded, and returns its output. */
    public String run(Class<? extends RankProgram> program, String... arguments) throws IOException {
        try (LaunchedJob job = start(program, arguments)) {
            job.assertSucceeds();
            return job.output();
        }
    }
}
