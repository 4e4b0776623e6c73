package dev.oriel.verify;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Route;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The checks and measurements from one rank to another. Both ranks make the same calls. They may be the same rank. */
final class PairChecks {
    static final int STREAMED_BYTES = 1 << 20;

    private static final int TAG = 1;
    private static final int ALL_SIZES_UP_TO = 16;
    private static final int NEIGHBOURING_SIZES_UP_TO = 256 << 10;
    private static final int[] ORDERED_SIZES = {8, 200, 4_096, 70_000};
    private static final int MIN_ORDERING_ROUNDS = 24;

    // Offsets in the window of words.
    private static final long FLAG = 0;
    private static final long COUNTER = 8;
    private static final long WRITTEN = 16;

    private final Workspace space;
    private final Communicator world;
    private final Window data;
    private final int origin;
    private final int target;
    private final boolean isOrigin;
    private final boolean isTarget;
    private final Route route;
    private final long sliceNanos;
    private long step;

    /** @param firstStep the same on both, and above every step of earlier pairs */
    PairChecks(Workspace space, int origin, int target, long firstStep, Duration slice) {
        this.space = space;
        this.origin = origin;
        this.target = target;
        world = space.world;
        data = space.data;
        isOrigin = world.rank() == origin;
        isTarget = world.rank() == target;
        route = world.routeTo(isOrigin ? target : origin);
        sliceNanos = slice.toNanos();
        step = firstStep;
    }

    /** Returns the speed at the origin. */
    Optional<Speed> run() {
        int other = isOrigin ? target : origin;
        try (var _ = data.lockShared(other);
                var _ = space.words.lockShared(other)) {
            sizes().forEach(bytes -> {
                checkData(bytes, true);
                checkData(bytes, false);
            });
            long start = System.nanoTime();
            for (int round = 0;
                    goesOn(round < MIN_ORDERING_ROUNDS || System.nanoTime() - start < sliceNanos);
                    round++) {
                checkOrder(ORDERED_SIZES[round % ORDERED_SIZES.length]);
            }
            Optional<Speed> speed = isOrigin ? Optional.of(measure(space, target, sliceNanos)) : Optional.empty();
            synchronise();
            return speed;
        }
    }

    /**
     * Every power of two and its neighbours, so that each size at which a transport changes its protocol is tested from
     * both sides.
     */
    private IntStream sizes() {
        return IntStream.concat(
                IntStream.rangeClosed(1, ALL_SIZES_UP_TO),
                IntStream.iterate(2 * ALL_SIZES_UP_TO, bytes -> bytes <= space.largestBytes, bytes -> 2 * bytes)
                        .flatMap(bytes -> bytes <= NEIGHBOURING_SIZES_UP_TO
                                ? IntStream.of(bytes - 1, bytes, bytes + 1)
                                : IntStream.of(bytes)));
    }

    private void checkData(int bytes, boolean registered) {
        long offset = ++step % Long.BYTES;
        MemorySegment place = data.local().asSlice(offset, bytes);
        if (isOrigin) {
            data.put(target, offset, space.patternSlice(step, bytes, registered));
            data.flush(target);
        }
        toTarget();
        if (isTarget) {
            data.sync();
            count(Rule.PUT, space.difference(step, place));
            place.copyFrom(space.patternSlice(step + 1, bytes, false));
            data.sync();
        }
        toOrigin();
        step++;
        MemorySegment scratch = space.scratch(bytes, registered);
        if (isOrigin) {
            data.get(target, offset, scratch);
            data.flush(target);
            count(Rule.GET, space.difference(step, scratch));
        }
        step++;
        Request sending = isOrigin ? world.sendAsync(target, TAG, space.patternSlice(step, bytes, registered)) : null;
        if (isTarget) {
            world.receive(origin, TAG, scratch);
            count(Rule.MESSAGE, space.difference(step, scratch));
        }
        if (sending != null) {
            sending.await();
        }
    }

    private void checkOrder(int bytes) {
        Window words = space.words;
        checkArrival(
                Rule.FLUSHED_PUT,
                bytes,
                source -> {
                    data.put(target, 0, source);
                    data.flush(target);
                    raiseFlag();
                },
                this::awaitFlag);
        long signals = data.signalCount(0);
        checkArrival(
                Rule.SIGNAL,
                bytes,
                source -> data.putAndSignal(target, 0, source, 0),
                () -> data.awaitSignal(0, signals + 1, origin));

        step++;
        if (isOrigin) {
            words.fetchAndOp(target, COUNTER, JAVA_LONG, step, Op.REPLACE);
            words.flush(target);
            raiseFlag();
        }
        if (isTarget) {
            awaitFlag();
            count(Rule.FLUSHED_ATOMIC, Workspace.difference(step, words.local().get(JAVA_LONG, COUNTER)));
        }
        synchronise();
        if (route == Route.RDMA) {
            checkOrderOfQueuePair(bytes);
        }
    }

    /** Checks orderings that the API does not promise, but that Oriel's own protocols rely on. */
    private void checkOrderOfQueuePair(int bytes) {
        checkArrival(
                Rule.SEND_AFTER_WRITE,
                bytes,
                source -> {
                    data.put(target, 0, source);
                    toTarget();
                },
                this::toTarget);
        if (isOrigin) {
            MemorySegment back = space.scratch(bytes, true);
            data.put(target, 0, space.patternSlice(step + 1, bytes, true));
            data.get(target, 0, back);
            data.flush(target);
            count(Rule.READ_AFTER_WRITE, space.difference(step + 1, back));
            space.words.put(target, WRITTEN, JAVA_LONG, step);
            count(
                    Rule.ATOMIC_AFTER_WRITE,
                    Workspace.difference(step, space.words.fetchAndOp(target, WRITTEN, JAVA_LONG, 0, Op.SUM)));
            space.words.flush(target);
        }
        step++;
        synchronise();
    }

    /** The origin puts some data and notifies the target, which checks the data as soon as it is notified. */
    private void checkArrival(Rule rule, int bytes, Consumer<MemorySegment> putAndNotify, Runnable awaitNotice) {
        synchronise();
        step++;
        if (isOrigin) {
            putAndNotify.accept(space.patternSlice(step, bytes, true));
        }
        if (isTarget) {
            awaitNotice.run();
            data.sync();
            count(rule, space.difference(step, data.local().asSlice(0, bytes)));
        }
        toOrigin();
        if (isOrigin) {
            data.flush(target);
        }
    }

    /**
     * Sets a flag in the origin's own memory, which the target polls. A message would travel behind the data, and so
     * hide a flush that returned too early.
     */
    private void raiseFlag() {
        space.words.local().set(JAVA_LONG, FLAG, step);
        space.words.sync();
    }

    private void awaitFlag() {
        while (space.words.get(origin, FLAG, JAVA_LONG) != step) {
            Thread.yield();
        }
        space.words.sync();
    }

    /** Measures latency and bandwidth. The fastest batch counts, which leaves out compilation and other noise. */
    static Speed measure(Workspace space, int target, long sliceNanos) {
        Window data = space.data;
        double latencyNanos = bestNanos(
                sliceNanos,
                8,
                () -> {
                    data.put(target, 0, JAVA_LONG, 1);
                    data.flush(target);
                },
                () -> {});
        MemorySegment source = space.patternSlice(0, STREAMED_BYTES, true);
        double streamNanos = bestNanos(sliceNanos, 8, () -> data.put(target, 0, source), () -> data.flush(target));
        return new Speed(
                space.world.rank(),
                target,
                space.world.routeTo(target),
                latencyNanos / 1000,
                (double) STREAMED_BYTES * Byte.SIZE / streamNanos);
    }

    private static double bestNanos(long sliceNanos, int batch, Runnable each, Runnable afterBatch) {
        long best = Long.MAX_VALUE;
        long start = System.nanoTime();
        do {
            long before = System.nanoTime();
            for (int i = 0; i < batch; i++) {
                each.run();
            }
            afterBatch.run();
            best = Math.min(best, System.nanoTime() - before);
        } while (System.nanoTime() - start < sliceNanos);
        return (double) best / batch;
    }

    private void count(Rule rule, @Nullable String violation) {
        space.tally.count(rule, origin, target, route, violation);
    }

    /** Returns the origin's argument on both ranks. */
    private boolean goesOn(boolean wanted) {
        byte[] verdict = {(byte) (wanted ? 1 : 0)};
        pass(origin, target, MemorySegment.ofArray(verdict));
        return verdict[0] == 1;
    }

    private void synchronise() {
        toTarget();
        toOrigin();
    }

    private void toTarget() {
        pass(origin, target, space.scratch(0, false));
    }

    private void toOrigin() {
        pass(target, origin, space.scratch(0, false));
    }

    private void pass(int from, int to, MemorySegment bytes) {
        if (from != to && world.rank() == from) {
            world.send(to, TAG, bytes);
        } else if (from != to) {
            world.receive(from, TAG, bytes);
        }
    }
}
