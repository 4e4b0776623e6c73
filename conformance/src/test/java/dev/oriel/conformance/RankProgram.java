package dev.oriel.conformance;

import dev.oriel.Communicator;

/** What each rank of a job under test does. The harness closes the world afterwards. */
@FunctionalInterface
public interface RankProgram {
    void run(Communicator world) throws Throwable;
}
