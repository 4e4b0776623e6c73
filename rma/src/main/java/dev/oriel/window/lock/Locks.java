package dev.oriel.window.lock;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.LockedCall;
import dev.oriel.window.epoch.EpochState;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.path.Flush;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;
import org.jspecify.annotations.Nullable;

/** Begins and ends passive epochs. That takes the engine's lock, except for a {@link FastLock}. */
public final class Locks {
    private static final LockedCall<Locks, LockMode> ACQUIRE = new LockedCall<>(Locks::tryFastLock, Locks::acquire);
    private static final LockedCall<Locks, LockMode> RELEASE = new LockedCall<>(Locks::tryFastUnlock, Locks::release);

    /** The {@link Epoch} that the program holds. It is small enough for the JIT to keep it off the heap. */
    private static final class Held implements Epoch {
        private final Locks locks;
        private final int member;
        private final LockMode mode;
        private boolean closed;

        Held(Locks locks, int member, LockMode mode) {
            this.locks = locks;
            this.member = member;
            this.mode = mode;
        }

        @Override
        public void close() {
            try {
                if (closeOnce()) {
                    RELEASE.run(locks.engine, locks, mode, member);
                }
            } catch (Error e) {
                // The lock may still be held. Stopping this rank ends the waits of the others.
                locks.engine.lockFree.failure = e;
                throw e;
            }
        }

        /** The JIT drops the monitor together with the allocation, unless threads share the handle. */
        private synchronized boolean closeOnce() {
            boolean first = !closed;
            closed = true;
            return first;
        }
    }

    private final Context context;
    private final Engine engine;
    private final EpochState state;
    private final Targets targets;
    private final LockTable table;
    private final @Nullable FastLock[] fastByMember;

    public Locks(EpochState state, LockTable table) {
        this.state = state;
        this.table = table;
        context = state.parts.context;
        engine = context.engine();
        targets = state.targets;
        fastByMember = table.fastByMember;
    }

    public Epoch lock(int member, LockMode mode) {
        boolean isFast = ACQUIRE.run(engine, this, mode, member);
        return new Held(this, member, isFast ? LockMode.FAST : mode);
    }

    private boolean tryFastLock(LockMode mode, int member) {
        FastLock fast = mode == LockMode.EXCLUSIVE ? fastLockOf(member) : null;
        return fast != null && fast.tryLock();
    }

    private boolean tryFastUnlock(LockMode mode, int member) {
        return mode == LockMode.FAST && requireNonNull(fastLockOf(member)).unlock();
    }

    private @Nullable FastLock fastLockOf(int member) {
        return member >= 0 && member < fastByMember.length ? fastByMember[member] : null;
    }

    private void acquire(LockMode mode, int member) {
        if (mode == LockMode.ALL || mode == LockMode.UNCHECKED_ALL) {
            lockAll(mode);
        } else if (member == Communicator.NO_RANK) {
            context.requireOpen(mode.call);
        } else {
            lockOne(mode, member);
        }
    }

    private void release(LockMode mode, int member) {
        if (context.isClosed() || member == Communicator.NO_RANK) {
            return;
        }
        if (mode == LockMode.FAST) {
            requireNonNull(fastLockOf(member)).wakeWaiters();
            context.requireAlive(member, "unlock");
        } else if (mode == LockMode.ALL || mode == LockMode.UNCHECKED_ALL) {
            unlockAll(mode);
        } else {
            unlockOne(mode, member);
        }
    }

    private void lockOne(LockMode mode, int member) {
        Arguments.requireMember(context, member, mode.call);
        context.requireAlive(member, mode.call);
        state.beginPassive(mode.call);
        try {
            table.get(member, mode.call).acquire(mode);
        } catch (RuntimeException e) {
            state.endPassive();
            throw e;
        }
        // This spares the first operation a trip through the engine's lock.
        if (state.parts.flavor == Flavor.ALLOCATED && !context.isClosed()) {
            targets.openGate(targets.get(member, mode.call), Target.PASSIVE);
        }
    }

    private void unlockOne(LockMode mode, int member) {
        OriginLock lock = table.get(member, "unlock");
        try {
            if (lock.protocol.needsFlushBeforeRelease()) {
                targets.flush(member, Flush.REMOTE, "unlock");
            }
        } catch (RuntimeException e) {
            endEpoch(member, member + 1);
            engine.poll();
            throw e;
        }
        endEpoch(member, member + 1);
        // Over TCP, the data, the unlock and this flush are sent in one fragment.
        targets.flush(member, Flush.REMOTE, "unlock");
        context.requireAlive(member, "unlock");
        if (mode.isExclusive() && lock.fast != null && !lock.isHeld() && !lock.target.isOpen() && state.admitsLocks()) {
            table.enable(lock.fast);
        }
    }

    private void lockAll(LockMode mode) {
        context.requireDeathsAcknowledged(mode.call);
        state.beginPassive(mode.call);
        if (!mode.isChecked()) {
            table.uncheckedLocksOnAll++;
            return;
        }
        int member = 0;
        try {
            for (; member < context.size(); member++) {
                context.requireDeathsAcknowledged(mode.call);
                if (!context.isDead(member)) {
                    table.get(member, mode.call).acquire(mode);
                }
            }
        } catch (RuntimeException e) {
            endEpoch(0, member);
            engine.poll();
            throw e;
        }
    }

    private void unlockAll(LockMode mode) {
        try {
            targets.flushAll(Flush.REMOTE, "unlock");
        } catch (RuntimeException e) {
            endEpochOnAll(mode);
            throw e;
        }
        endEpochOnAll(mode);
        // This flushes the unlocks, so that no rank's later request finds these locks still held.
        targets.flushAll(Flush.REMOTE, "unlock");
        context.requireDeathsAcknowledged("unlock");
    }

    private void endEpochOnAll(LockMode mode) {
        if (!mode.isChecked()) {
            table.uncheckedLocksOnAll--;
            targets.shutGates();
        }
        endEpoch(0, mode.isChecked() ? context.size() : 0);
        engine.poll();
    }

    /** Ends one passive epoch, and releases its locks on a range of members. */
    private void endEpoch(int first, int end) {
        for (int member = first; member < end; member++) {
            OriginLock lock = table.find(member);
            if (lock != null) {
                lock.release();
                if (!lock.isHeld()) {
                    lock.target.shutGate();
                }
            }
        }
        state.endPassive();
    }
}
