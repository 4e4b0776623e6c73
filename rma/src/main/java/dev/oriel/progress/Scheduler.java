package dev.oriel.progress;

import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.IdleStrategy;

/** Time and threads, which a simulation replaces. The calls that block are made without the engine's lock. */
public interface Scheduler {
    Scheduler SYSTEM = new Scheduler() {};

    default long nanoTime() {
        return System.nanoTime();
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    default void yieldNow() {
        Thread.yield();
    }

    default void park(long nanos) {
        LockSupport.parkNanos(nanos);
    }

    default void idle(IdleStrategy backoff) {
        backoff.idle();
    }

    default void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    default Thread startAgent(String name, Runnable body) {
        return Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name(name)
                .start(body);
    }

    /** Waits for an agent that has been told to stop, and keeps the caller's interrupt flag. */
    default void join(Thread agent) {
        boolean interrupted = false;
        while (agent.isAlive()) {
            try {
                agent.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
