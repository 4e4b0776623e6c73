package dev.oriel.progress;

import java.util.concurrent.locks.LockSupport;

/** Time and threads, which a simulation replaces. No call but {@link #nanoTime} and {@link #unpark} holds the lock. */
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
