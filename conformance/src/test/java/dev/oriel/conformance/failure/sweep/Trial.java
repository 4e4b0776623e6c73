package dev.oriel.conformance.failure.sweep;

import dev.oriel.Communicator;
import dev.oriel.conformance.WindowKind;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;

/** One call and one strike, in circumstances drawn from a seed. The ranks share this object. */
final class Trial {
    /** Counts of longs: an eager message; a rendezvous of several fragments; several pieces of a reduction or a file. */
    static final int SMALL = 16;

    static final int LARGE = 9 * 1024;
    static final int HUGE = 132 * 1024;

    final Call call;
    final Strike strike;
    final long seed;
    final int struck;
    final int count;
    final WindowKind windowKind;
    final boolean usesNewArena;

    /** Whether a strike that closes the buffers closes a window's memory too. */
    final boolean losesWindow;

    /** Whether the communicator has run enough collectives to move the small ones to shared memory. */
    final boolean isWarm;

    /** The share of the call's usual time that passes before a strike on moving data. */
    final double delay;

    /** Holds the healthy ranks back until the strike needs them. */
    final CountDownLatch release = new CountDownLatch(1);

    /** The threads of the healthy ranks that have begun the call. */
    final Queue<Thread> begun = new ConcurrentLinkedQueue<>();

    /** What must be revoked to end a hang, so that the sweep can go on. */
    final Queue<Communicator> communicators = new ConcurrentLinkedQueue<>();

    Trial(Call call, Strike strike, int ranks, long seed) {
        this.call = call;
        this.strike = strike;
        this.seed = seed;
        SplittableRandom random = new SplittableRandom(seed);
        struck = random.nextInt(ranks);
        int size = random.nextInt(10);
        count = size == 0 ? HUGE : size < 4 && strike.moment != Strike.Moment.MOVING ? SMALL : LARGE;
        windowKind = WindowKind.inTurn(random.nextInt(3));
        usesNewArena = random.nextInt(3) > 0;
        losesWindow = random.nextBoolean();
        isWarm = count == SMALL && random.nextBoolean();
        delay = random.nextDouble();
    }

    @Override
    public String toString() {
        return "%s, %s on rank %d (%d longs, %s, %s window%s%s)"
                .formatted(
                        call.name(),
                        strike,
                        struck,
                        count,
                        usesNewArena ? "newArena" : "shared arena",
                        windowKind,
                        losesWindow ? " at stake" : "",
                        isWarm ? ", warm" : "");
    }
}
