package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Optional;

/** One rank's end of a window: its epochs, flushes and closing. */
class RmaWindow extends ValueCalls {
    private static final OutOfLine<RmaWindow> FENCE = new OutOfLine<>((window, _, last, _) -> {
        window.fence(last != 0);
        return 0;
    });

    final Engine engine;
    final Attachments attachments;
    final Locks locks;
    private final MemorySegment local;
    private final Fence fence;
    private final Neighbours neighbours;
    private final Signals signals;
    private boolean closing;

    RmaWindow(Core core, Attachments attachments, MemorySegment local) {
        super(core);
        this.attachments = attachments;
        this.local = local;
        engine = core.engine();
        fence = new Fence(core);
        neighbours = new Neighbours(core, access);
        locks = new Locks(core, access);
        signals = new Signals(core, access, transfers);
    }

    @Override
    public final MemorySegment local() {
        context.requireOpen("reach local()");
        return local;
    }

    @Override
    public final Optional<MemorySegment> segmentOf(int rank) {
        if (!transfers.isTarget(rank, "segmentOf")) {
            return Optional.empty();
        }
        engine.lock();
        try {
            context.requireOpen("segmentOf");
            if (rank == context.self() || core.kind() != Kind.ALLOCATED) {
                return rank == context.self() ? Optional.of(local) : Optional.empty();
            }
            return Optional.ofNullable(core.parts().mapped(rank, "segmentOf")).map(Parts.Part::data);
        } finally {
            engine.unlock();
        }
    }

    @Override
    public final long sizeOf(int rank) {
        return transfers.isTarget(rank, "sizeOf")
                ? core.parts().descriptorOf(rank).bytes()
                : 0;
    }

    @Override
    public final void putAndSignal(int rank, long offset, MemorySegment source, int signal) {
        signals.signal(rank, offset, requireNonNull(source), signal, "putAndSignal");
    }

    @Override
    public final void signal(int rank, int signal) {
        signals.signal(rank, 0, null, signal, "signal");
    }

    @Override
    public final void awaitSignal(int signal, long atLeast, int... senders) {
        signals.await(signal, atLeast, null, senders);
    }

    @Override
    public final void awaitSignal(int signal, long atLeast, Duration timeout, int... senders) {
        signals.await(signal, atLeast, requireNonNull(timeout), senders);
    }

    @Override
    public final long signalCount(int signal) {
        return signals.count(signal);
    }

    @Override
    public final void fence(Assertion... assertions) {
        boolean last = core.asserts(assertions, Assertion.NO_SUCCEED, Assertion.NO_PRECEDE, "fence");
        FENCE.call(this, 0, last ? 1 : 0, OutOfLine.NO_RANKS);
    }

    private void fence(boolean last) {
        engine.lock();
        try {
            context.requireUsable("fence");
            access.requireOnlyFence("fence");
            neighbours.requireNoExposure("fence");
            try {
                fence.run("fence");
            } finally {
                access.endFence(!last);
            }
        } finally {
            engine.unlock();
        }
    }

    @Override
    public final Exposure post(int... origins) {
        return new Epochs.Posted(neighbours, neighbours.begin(origins, Neighbours.POST));
    }

    @Override
    public final Exposure post(int[] origins, Assertion... assertions) {
        requireOnlyNoCheck(assertions, "post");
        return post(origins);
    }

    @Override
    public final Epoch start(int... targets) {
        return new Epochs.Started(neighbours, neighbours.begin(targets, Neighbours.START));
    }

    @Override
    public final Epoch start(int[] targets, Assertion... assertions) {
        requireOnlyNoCheck(assertions, "start");
        return start(targets);
    }

    @Override
    public final Epoch exchange(int... ranks) {
        return new Epochs.Started(neighbours, neighbours.begin(ranks, Neighbours.POST | Neighbours.START));
    }

    @Override
    public final Epoch lockExclusive(int rank, Assertion... assertions) {
        return locks.lock(rank, Locks.EXCLUSIVE | lockFlags(assertions, "lockExclusive"));
    }

    @Override
    public final Epoch lockShared(int rank, Assertion... assertions) {
        return locks.lock(rank, lockFlags(assertions, "lockShared"));
    }

    @Override
    public final Epoch lockAll(Assertion... assertions) {
        return locks.lock(context.self(), Locks.ALL | lockFlags(assertions, "lockAll"));
    }

    @Override
    public final void flush(int rank) {
        if (!isLockedAndMapped(rank)) {
            flushSlowly(rank, false, "flush");
        }
        VarHandle.fullFence();
    }

    @Override
    public final void flushLocal(int rank) {
        if (!isLockedAndMapped(rank)) {
            flushSlowly(rank, true, "flushLocal");
        }
    }

    @Override
    public final void flushAll() {
        flushAll(false, "flushAll");
        VarHandle.fullFence();
    }

    @Override
    public final void flushLocalAll() {
        flushAll(true, "flushLocalAll");
    }

    @Override
    public final void sync() {
        engine.lock();
        try {
            context.requireOpen("sync");
            // A loop that syncs is waiting for a put, which may be waiting for a poll.
            engine.poll();
            engine.letOthersIn();
        } finally {
            engine.unlock();
        }
        VarHandle.fullFence();
    }

    @Override
    public final void free() {
        engine.lock();
        try {
            context.requireOpen("free");
            FirstFailure failures = new FirstFailure();
            failures.attempt(this::finishEpochs);
            failures.attempt(() -> fence.run("free"));
            failures.attempt(this::close);
            failures.rethrow();
        } finally {
            engine.unlock();
        }
    }

    @Override
    public final void close() {
        engine.lock();
        try {
            if (closing) {
                return;
            }
            closing = true;
            access.shut();
            FirstFailure failures = new FirstFailure();
            if (!engine.isStopped()) {
                failures.attempt(this::finishEpochs);
                failures.attempt(core.targets()::settleAll);
            }
            if (core.kind() != Kind.ALLOCATED) {
                failures.attempt(attachments::withdrawAll);
            }
            // Nothing pauses from here on, so no other thread starts anything new.
            failures.attempt(locks::withdrawAll);
            access.end();
            failures.attempt(core.parts()::close);
            context.close();
            engine.poll();
            failures.rethrow();
        } finally {
            engine.unlock();
        }
    }

    final boolean isExposed() {
        return neighbours.isExposed();
    }

    /** Completes what can be completed. A dead target or a revocation is no error of closing. */
    private void finishEpochs() {
        try {
            core.targets().flushAll(false, "close a window");
        } catch (RankFailedException | RevokedException nothingToComplete) {
            // The calls that needed them have thrown, or will never be made.
        } finally {
            locks.withdrawAll();
        }
    }

    private boolean isLockedAndMapped(int rank) {
        Target target = known(rank);
        return target != null && target.gate() == Target.PASSIVE && target.remote == null;
    }

    private void flushSlowly(int rank, boolean onlyLocally, String call) {
        if (!transfers.isTarget(rank, call)) {
            return;
        }
        engine.lock();
        try {
            access.requireLocked(rank, call);
            Outstanding outstanding = core.targets().outstandingAt(rank);
            if (outstanding != null && onlyLocally) {
                outstanding.flushLocally(call);
            } else if (outstanding != null) {
                outstanding.flush(call);
            }
        } finally {
            engine.unlock();
        }
    }

    private void flushAll(boolean onlyLocally, String call) {
        engine.lock();
        try {
            access.requirePassive(call);
            core.targets().flushAll(onlyLocally, call);
            context.requireDeathsAcknowledged(call);
        } finally {
            engine.unlock();
        }
    }

    private int lockFlags(Assertion[] assertions, String call) {
        return requireOnlyNoCheck(assertions, call) ? Locks.UNCHECKED : 0;
    }

    /** Tells whether it is among them. */
    private boolean requireOnlyNoCheck(Assertion[] assertions, String call) {
        return core.asserts(assertions, Assertion.NO_CHECK, Assertion.NO_CHECK, call);
    }
}
