package dev.oriel.launcher;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Ends the ranks and whatever they started. */
final class Descendants {
    private static final Duration KILL_TIME = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(10);

    private Descendants() {}

    /**
     * Sends SIGTERM, and SIGKILL once the grace period has passed. Returns the ids of the processes that it had to
     * kill.
     */
    static Set<Long> endAll(Duration grace) throws InterruptedException {
        Set<Long> killed = new HashSet<>();
        List<ProcessHandle> running = running();
        running.forEach(ProcessHandle::destroy);
        long graceEnd = System.nanoTime() + grace.toNanos();
        while (!running.isEmpty() && System.nanoTime() - graceEnd < KILL_TIME.toNanos()) {
            if (System.nanoTime() - graceEnd > 0) {
                running.stream().filter(ProcessHandle::destroyForcibly).forEach(process -> killed.add(process.pid()));
            }
            Thread.sleep(POLL);
            running = running();
        }
        return killed;
    }

    /**
     * Leaves out zombies, which have no command. An orphan that the launcher has adopted stays one until the launcher
     * exits.
     */
    private static List<ProcessHandle> running() {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> process.info().command().isPresent())
                .toList();
    }
}
