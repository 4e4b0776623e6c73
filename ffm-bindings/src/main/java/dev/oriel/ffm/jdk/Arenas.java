package dev.oriel.ffm.jdk;

import java.lang.foreign.Arena;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Closing a shared arena waits until every thread of the JVM has reached a safepoint, which a loop can put off for as
 * long as it runs. A rank that waited for that under its engine's lock would neither serve nor send heartbeats.
 */
public final class Arenas {
    private static final long PATIENCE_MILLIS = 100;

    /** A thread lingers briefly, since starting one costs more than closing an arena. */
    private static final Executor CLOSERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            100,
            TimeUnit.MILLISECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform()
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .name("oriel-closer")
                    .factory());

    private Arenas() {}

    /**
     * Closes a shared arena on another thread, and waits only briefly. As a rule that is enough, so the memory is free
     * for the caller's next allocation.
     *
     * @param afterwards runs on the caller's thread if the arena closes in time, and else later on another
     */
    public static void closeWithoutStalling(Arena arena, Runnable afterwards) {
        CompletableFuture<Void> closed;
        try {
            closed = CompletableFuture.runAsync(arena::close, CLOSERS);
        } catch (OutOfMemoryError noThread) {
            arena.close();
            afterwards.run();
            return;
        }
        try {
            closed.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException stillWaiting) {
            // The other thread finishes the work.
        } catch (ExecutionException e) {
            throw new IllegalStateException("cannot close an arena", e.getCause());
        }
        // An arena that has failed to close is still in use, so its memory must stay.
        if (closed.isDone() && !closed.isCompletedExceptionally()) {
            afterwards.run();
        } else {
            var _ = closed.thenRun(afterwards);
        }
    }
}
