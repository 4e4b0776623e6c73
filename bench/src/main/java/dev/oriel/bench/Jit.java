package dev.oriel.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells when this JVM's compilers have run out of work. */
final class Jit {
    /** The measuring code itself keeps the JIT busy for up to this fraction of the time. */
    private static final int IDLE_SHARE = 25;

    /** Linux cuts a thread's name to 15 bytes. A regular expression here would itself keep the JIT busy. */
    private static final String RUNNING_COMPILER = " CompilerThre) R ";

    // An interpreter-only JVM has none.
    private final @Nullable CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    private long compiledMillis = Integer.MIN_VALUE;
    private long changedAtNanos;

    /** Whether the compilers have been almost idle for this long, judging by earlier calls of this method. */
    boolean hasRested(long nanos) {
        long millis = compiler == null ? 0 : compiler.getTotalCompilationTime();
        long now = System.nanoTime();
        if (millis - compiledMillis > nanos / 1_000_000 / IDLE_SHARE) {
            compiledMillis = millis;
            changedAtNanos = now;
        }
        // The total grows only when a compilation ends, so it does not show one that is still under way.
        return now - changedAtNanos >= nanos && !isCompiling();
    }

    private static boolean isCompiling() {
        try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
            return threads.anyMatch(Jit::isRunningCompiler);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isRunningCompiler(Path thread) {
        try {
            return Files.readString(thread.resolve("stat"), StandardCharsets.ISO_8859_1)
                    .contains(RUNNING_COMPILER);
        } catch (IOException _) {
            // The thread has ended since it was listed.
            return false;
        }
    }
}
