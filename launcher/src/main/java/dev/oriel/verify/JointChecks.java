package dev.oriel.verify;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Route;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The checks that all ranks run together. Each host's first rank is the target of the ranks on that host and on a few
 * others.
 */
final class JointChecks {
    private static final int MIN_LOCK_ROUNDS = 12;
    /** Many rounds are needed, since two atomic calls collide in only a few of them. */
    private static final int MIN_ATOMIC_ROUNDS = 200;

    private static final int ROUNDS_PER_BARRIER = 4;

    private static final int EPOCH_ROUNDS = 12;
    private static final int BLOCK_BYTES = 20_000;
    private static final long COUNTER = 32;

    /** A lock guards two counters that are several packets apart. */
    private static final long SECOND_COUNTER = 16_384;

    /**
     * With more ranks than this, {@code lockAll} is left out, since it would keep the others waiting for most of the
     * time.
     */
    private static final int MAX_RANKS_TO_LOCK_ALL = 64;

    private final Workspace space;
    private final Communicator world;
    private final Schedule schedule;
    private final int[] targets;
    private final long sliceNanos;

    JointChecks(Workspace space, Schedule schedule, Duration slice) {
        this.space = space;
        this.schedule = schedule;
        world = space.world;
        targets = schedule.contendedBy(world.rank());
        sliceNanos = slice.toNanos();
    }

    /** Every rank sends to another host, if there is one. This also compiles the code that is timed later. */
    void checkEpochs() {
        int distance =
                schedule.hosts.size() == 1 ? 1 : schedule.hosts.getFirst().size();
        int next = (world.rank() + distance) % world.size();
        int previous = Math.floorMod(world.rank() - distance, world.size());
        Window data = space.data;
        for (int round = 0; round < EPOCH_ROUNDS; round++) {
            MemorySegment source = space.patternSlice(round, BLOCK_BYTES, true);
            if (round % 2 == 0) {
                data.fence();
                data.put(next, 0, source);
                data.fence(Assertion.NO_SUCCEED);
            } else {
                try (var _ =
                        data.exchange(IntStream.of(previous, next).distinct().toArray())) {
                    data.put(next, 0, source);
                }
            }
            String violation = space.difference(round, data.local().asSlice(0, BLOCK_BYTES));
            space.tally.count(Rule.EPOCH, previous, world.rank(), world.routeTo(previous), violation);
        }
        world.barrier();
        try (var _ = data.lockShared(next)) {
            var _ = PairChecks.measure(space, next, sliceNanos / 4);
        }
    }

    /** Increments a counter from many ranks. Every old value must be returned exactly once, which their sum shows. */
    void checkAtomics() {
        Window words = space.words;
        long[] counts = new long[schedule.hosts.size()];
        long[] sums = new long[counts.length];
        List<Epoch> epochs = Arrays.stream(targets).mapToObj(words::lockShared).toList();
        contend(Rule.ATOMICS, MIN_ATOMIC_ROUNDS, (round, target) -> {
            long old = words.fetchAndOp(target, COUNTER, JAVA_LONG, round % 2, Op.SUM);
            if (round % 2 == 1 || words.compareAndExchange(target, COUNTER, JAVA_LONG, old, old + 1) == old) {
                counts[schedule.hostOf(target)]++;
                sums[schedule.hostOf(target)] += old;
            }
            return null;
        });
        epochs.forEach(Epoch::close);
        long count = totalHere(counts);
        long sum = totalHere(sums);
        String lost = Workspace.difference(count, ownWord(words, COUNTER));
        conclude(Rule.ATOMICS, lost != null || sum == count * (count - 1) / 2 ? lost : "a value was returned twice");
    }

    void checkLocks() {
        Window data = space.data;
        data.local().fill((byte) 0);
        long[] counts = new long[schedule.hosts.size()];
        contend(Rule.LOCKS, MIN_LOCK_ROUNDS, (round, target) -> {
            boolean writes = (round + world.rank()) % 3 != 0;
            boolean locksAll = round % 2 == 0 && world.size() <= MAX_RANKS_TO_LOCK_ALL;
            try (var _ = writes ? data.lockExclusive(target) : locksAll ? data.lockAll() : data.lockShared(target)) {
                long first = data.get(target, 0, JAVA_LONG);
                long second = data.get(target, SECOND_COUNTER, JAVA_LONG);
                if (writes) {
                    data.put(target, 0, JAVA_LONG, first + 1);
                    data.put(target, SECOND_COUNTER, JAVA_LONG, first + 1);
                    counts[schedule.hostOf(target)]++;
                }
                return first == second ? null : "a holder saw half of another's update";
            }
        });
        long count = totalHere(counts);
        conclude(Rule.LOCKS, Workspace.difference(count, ownWord(data, 0)));
    }

    private interface Turn {
        /** Returns a description of the violation that it saw, or null. */
        @Nullable
        String take(int round, int target);
    }

    private void contend(Rule rule, int minRounds, Turn turn) {
        world.barrier();
        long start = System.nanoTime();
        for (int round = 0; round < minRounds || System.nanoTime() - start < sliceNanos; round++) {
            for (int target : targets) {
                space.tally.count(rule, world.rank(), target, world.routeTo(target), turn.take(round, target));
            }
            if (round < minRounds) {
                // Ranks that share a core would otherwise run one after the other, and never contend.
                Thread.yield();
                if (round % ROUNDS_PER_BARRIER == ROUNDS_PER_BARRIER - 1) {
                    world.barrier();
                }
            }
        }
    }

    /** Adds up what all ranks counted for each host, and returns the sum for this one. */
    private long totalHere(long[] byHost) {
        long[] totals = new long[byHost.length];
        world.allReduce(MemorySegment.ofArray(byHost), MemorySegment.ofArray(totals), JAVA_LONG, Op.SUM);
        return totals[schedule.hostOf(world.rank())];
    }

    private long ownWord(Window window, long offset) {
        try (var _ = window.lockShared(world.rank())) {
            return window.local().get(JAVA_LONG, offset);
        }
    }

    private void conclude(Rule rule, @Nullable String violation) {
        if (world.rank() == targets[0]) {
            space.tally.count(rule, Trials.SEVERAL, world.rank(), Route.SELF, violation);
        }
    }
}
