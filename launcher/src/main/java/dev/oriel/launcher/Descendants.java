package dev.oriel.launcher;

import java.time.Duration;
import java.util.List;

/** Ends the ranks and whatever they started. */
final class Descendants {
    /** For shutdown hooks, and for the trace of a rank that failed at the same moment as the first. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final Duration KILL_TIME = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(10);

    private Descendants() {}

    static void endAll() throws InterruptedException {
        List<ProcessHandle> running = running();
        running.forEach(ProcessHandle::destroy);
        long graceEnd = System.nanoTime() + GRACE.toNanos();
        while (!running.isEmpty() && System.nanoTime() - graceEnd < KILL_TIME.toNanos()) {
            if (System.nanoTime() - graceEnd > 0) {
                running.forEach(ProcessHandle::destroyForcibly);
            }
            Thread.sleep(POLL);
            running = running();
        }
    }

    /** An adopted orphan stays a zombie until the launcher exits, and a zombie has no command. */
    private static List<ProcessHandle> running() {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> process.info().command().isPresent())
                .toList();
    }
}
