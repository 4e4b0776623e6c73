package dev.oriel.launcher;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** One run of the command in a JVM of its own. Closing it kills what is left. */
final class Launch implements AutoCloseable {
    private static final Duration DEADLINE = Duration.ofSeconds(90);

    record Result(int status, List<String> out, String err) {}

    final Process process;
    private final BufferedReader out;
    private final CompletableFuture<String> err;

    Launch(Path folder, Map<String, String> environment, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().putAll(environment);
        process = builder.start();
        out = process.inputReader();
        err = CompletableFuture.supplyAsync(
                () -> process.errorReader().lines().collect(Collectors.joining("\n")), Thread::startVirtualThread);
        CompletableFuture.delayedExecutor(DEADLINE.toSeconds(), TimeUnit.SECONDS)
                .execute(this::close);
    }

    static Result of(Path folder, String... arguments) throws Exception {
        try (Launch launch = new Launch(folder, Map.of(), arguments)) {
            return launch.await();
        }
    }

    String readLine() throws IOException {
        return out.readLine();
    }

    Result await() throws Exception {
        List<String> lines = out.lines().toList();
        return new Result(process.waitFor(), lines, err.get());
    }

    @Override
    public void close() {
        process.toHandle().destroyForcibly();
    }
}
