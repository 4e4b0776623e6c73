package dev.oriel.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A running {@link Command}, most often a job of real processes. Every wait ends at the job's deadline, and closing ends what is left of it. */
public final class LaunchedJob implements AutoCloseable {
    private final Process launcher;
    private final long deadlineNanos;
    private final List<String> lines = new ArrayList<>();
    private final List<String> outLines = new ArrayList<>();
    private final List<String> errLines = new ArrayList<>();
    private boolean ended;

    LaunchedJob(Process launcher, Duration time) {
        this.launcher = launcher;
        this.deadlineNanos = System.nanoTime() + time.toNanos();
        Thread.ofPlatform().name("job output").daemon().start(this::collectOutput);
    }

    /** Waits until the job has printed so many lines that hold a text, and returns them. */
    public synchronized List<String> awaitLines(String text, int count) {
        await(() -> ended || linesWith(text).size() >= count, "print \"" + text + "\"");
        if (linesWith(text).size() < count) {
            throw new AssertionError("the job ended before it printed \"" + text + "\":\n" + output());
        }
        return linesWith(text);
    }

    /** Returns the process that the command started. */
    public ProcessHandle process() {
        return launcher.toHandle();
    }

    /** Waits until a rank has joined the job, and returns its process id. */
    public long pidOf(int rank) {
        String line = awaitLines(LaunchedRank.announcement(rank), 1).getFirst();
        return Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
    }

    /** Sends a rank a signal, such as {@code KILL}, {@code STOP} or {@code CONT}. */
    public void signal(int rank, String signal) throws IOException {
        assertTrue(ProcessHandle.of(pidOf(rank)).isPresent(), () -> "rank " + rank + " is gone:\n" + output());
        Command.signal(signal, pidOf(rank));
    }

    /** Waits for the job to end, and returns the launcher's exit status. */
    public synchronized int awaitExit() {
        await(() -> ended, "end");
        return launcher.exitValue();
    }

    public synchronized Command.Result awaitResult() {
        return new Command.Result(awaitExit(), List.copyOf(outLines), String.join("\n", errLines));
    }

    public void assertSucceeds() {
        assertEquals(0, awaitExit(), this::output);
    }

    /** Returns what the job has written so far, to standard output and standard error. */
    public synchronized String output() {
        return String.join("\n", lines);
    }

    @Override
    public void close() {
        launcher.descendants().forEach(ProcessHandle::destroyForcibly);
        launcher.toHandle().destroyForcibly();
    }

    private List<String> linesWith(String text) {
        return lines.stream().filter(line -> line.contains(text)).toList();
    }

    private synchronized void await(BooleanSupplier condition, String what) {
        try {
            while (!condition.getAsBoolean()) {
                long remainingNanos = deadlineNanos - System.nanoTime();
                if (remainingNanos <= 0) {
                    collectStacks();
                    throw new AssertionError("the job did not " + what + " in time:\n" + output());
                }
                TimeUnit.NANOSECONDS.timedWait(this, remainingNanos);
            }
        } catch (InterruptedException e) {
            throw new AssertionError("gave up waiting for the job to " + what + ":\n" + output(), e);
        }
    }

    /** A JVM prints its stacks on SIGQUIT. */
    private void collectStacks() throws InterruptedException {
        for (ProcessHandle rank : launcher.descendants().toList()) {
            Command.of("sh", "-c", "kill -s QUIT " + rank.pid()).run();
        }
        long end = System.nanoTime() + Scale.up(Duration.ofSeconds(2)).toNanos();
        while (end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    private void collectOutput() {
        try {
            Thread errors = Thread.ofPlatform()
                    .name("job errors")
                    .daemon()
                    .start(() -> launcher.errorReader(UTF_8).lines().forEach(line -> add(line, errLines)));
            launcher.inputReader(UTF_8).lines().forEach(line -> add(line, outLines));
            errors.join();
            launcher.waitFor();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            end();
        }
    }

    private synchronized void add(String line, List<String> stream) {
        lines.add(line);
        stream.add(line);
        notifyAll();
    }

    private synchronized void end() {
        ended = true;
        notifyAll();
    }
}
