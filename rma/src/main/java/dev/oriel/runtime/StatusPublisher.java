package dev.oriel.runtime;

import dev.oriel.engine.Engine;
import java.lang.foreign.MemorySegment;

/** Rewrites a rank's status page on the agent's tick. */
record StatusPublisher(Engine engine, MemorySegment page, long job) implements Runnable {
    @Override
    public void run() {}
}
