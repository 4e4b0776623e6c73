package dev.oriel.progress;

import dev.oriel.OutOfResourcesException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Threads that make blocking calls for the program while it computes. Each ends once the engine has halted. */
public final class HelperThreads {
    private final Engine engine;
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    HelperThreads(Engine engine) {
        this.engine = engine;
    }

    /** The caller holds the lock. */
    public Thread start(String job, Runnable body) {
        threads.removeIf(thread -> !thread.isAlive());
        try {
            Thread thread = engine.scheduler().startAgent("oriel-" + job + "-" + engine.rank(), body);
            threads.add(thread);
            return thread;
        } catch (OutOfMemoryError e) {
            throw new OutOfResourcesException(
                    "Rank " + engine.rank() + " cannot start a thread for " + job
                            + ". End other threads, or raise the limit on processes with ulimit -u",
                    e);
        }
    }

    public boolean contains(Thread thread) {
        return threads.contains(thread);
    }

    /** Called without the lock, once the engine has halted. */
    void stop() {
        for (Thread thread : List.copyOf(threads)) {
            engine.scheduler().unpark(thread);
            engine.scheduler().join(thread);
        }
    }
}
