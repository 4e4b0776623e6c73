package dev.oriel.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * A process that a test starts, with a deadline. {@link Launch} builds on it for jobs that run a {@link RankProgram}.
 *
 * {@snippet :
 * Result run = Command.oriel("info").with("ORIEL_TRANSPORT", "tcp").under("prlimit", "--nofile=80").run();
 * }
 */
public final class Command {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    /** What a process left: its exit status, the lines of its standard output, and its standard error. */
    public record Result(int status, List<String> out, String err) {}

    private final ProcessBuilder builder;
    private Duration deadline = Duration.ofSeconds(60);

    private Command(ProcessBuilder builder) {
        this.builder = builder;
    }

    public static Command of(String... words) {
        return new Command(new ProcessBuilder(words));
    }

    /** Runs a class of the tests, or of the product, in a JVM that starts quickly. */
    public static Command java(String mainClass, String... arguments) {
        return of(Path.of(System.getProperty("java.home"), "bin", "java").toString())
                .arguments("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", temporaryFolderFlag())
                .arguments(Scale.jvmFlags())
                .arguments("--enable-native-access=ALL-UNNAMED", "-cp", CLASS_PATH, mainClass)
                .arguments(arguments);
    }

    /** Runs the {@code oriel} command, whose programs may be classes of the tests. */
    public static Command oriel(String... arguments) {
        return java("dev.oriel.launcher.Main", arguments).with("CLASSPATH", CLASS_PATH);
    }

    /** Sends a process a signal, such as {@code KILL}, {@code STOP} or {@code TERM}. A rank may name itself. */
    public static void signal(String name, long pid) {
        of("sh", "-c", "kill -s \"$0\" \"$1\"", name, Long.toString(pid)).assertSucceeds();
    }

    static String temporaryFolderFlag() {
        return "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir");
    }

    public Command arguments(String... words) {
        builder.command().addAll(List.of(words));
        return this;
    }

    /** Puts another command in front, such as {@code prlimit} or {@code mpiexec}. */
    public Command under(String... words) {
        builder.command().addAll(0, List.of(words));
        return this;
    }

    public Command in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    public Command with(String variable, String value) {
        builder.environment().put(variable, value);
        return this;
    }

    public Command withinSeconds(int seconds) {
        deadline = Duration.ofSeconds(seconds);
        return this;
    }

    public LaunchedJob start() {
        try {
            return new LaunchedJob(builder.start(), Scale.up(deadline));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Result run() {
        try (LaunchedJob job = start()) {
            return job.awaitResult();
        }
    }

    public void assertSucceeds() {
        Result result = run();
        assertEquals(0, result.status(), () -> builder.command() + ": " + result);
    }
}
