package dev.oriel.conformance;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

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
    private static final String LAUNCHER = "dev.oriel.launcher.Main";

    private final List<String> options = new ArrayList<>();
    private Duration deadline = Duration.ofSeconds(60);

    private Launch() {}

    /** Without a real device, the virtual hosts of a mixed job are joined by TCP. */
    public static Launch on(Fabric fabric, int ranks) {
        return new Launch()
                .options("-n", Integer.toString(ranks), "--" + fabric.settingName(), fabric.settingValue(ranks))
                .jvmFlags(
                        "-ea",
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
        options.addAll(List.of(words));
        return this;
    }

    /** Adds flags of each rank's JVM. A setting is {@code -Doriel.NAME=VALUE}. */
    public Launch jvmFlags(String... flags) {
        for (String flag : flags) {
            options("-J", flag);
        }
        return this;
    }

    public Launch withinSeconds(int seconds) {
        deadline = Duration.ofSeconds(seconds);
        return this;
    }

    /** Starts the ranks. Each makes its program by the one constructor, which takes the arguments as strings. */
    public LaunchedJob start(Class<? extends RankProgram> program, String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        String temporary = "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir");
        command.addAll(List.of(temporary, "--enable-native-access=ALL-UNNAMED", "-cp", classPath, LAUNCHER, "run"));
        command.addAll(options);
        command.addAll(List.of("-J", temporary, "-cp", classPath, LaunchedRank.class.getName(), program.getName()));
        command.addAll(List.of(arguments));
        return new LaunchedJob(
                new ProcessBuilder(command).redirectErrorStream(true).start(), Scale.up(deadline));
    }

    /** Runs a job to its end, asserts that it succeeded, and returns its output. */
    public String run(Class<? extends RankProgram> program, String... arguments) throws IOException {
        try (LaunchedJob job = start(program, arguments)) {
            job.assertSucceeds();
            return job.output();
        }
    }
}
