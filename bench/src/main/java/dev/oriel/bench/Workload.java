package dev.oriel.bench;

import java.util.function.LongConsumer;

/**
 * One rank's share of a case at one size.
 *
 * @param operations how many operations one step counts as; times are reported per operation
 * @param check given the number of steps run, throws if this rank's memory is not what they should have left
 */
record Workload(int operations, Loop loop, LongConsumer check) {
    /**
     * Each case writes out its own loop. A shared one would call its steps through a megamorphic site, which costs as
     * much as the fastest of them.
     */
    interface Loop {
        Loop IDLE = _ -> {};

        void run(int steps);
    }
}
