package dev.oriel.window.epoch;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.path.Path.Flush;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;

/** Passive epochs, at the origin. Beginning and ending one takes the engine's lock, unless it is uncontended. */
public final class Locks {
    // The flags that tell kinds of lock apart.
    public static final int SHARED = 0;
    public static final int UNCHECKED = 1;
    public static final int ALL = 2;
    public static final int EXCLUSIVE = 4;
    private static final int UNCONTENDED = 8;

    private static final OutOfLine<Locks> TAKE =
            new OutOfLine<>((locks, member, flags, _) -> locks.take((int) member, flags));
    private static final OutOfLine<Locks> GIVE_UP =
            new OutOfLine<>((locks, member, flags, _) -> locks.giveUp((int) member, flags));

    /** Each is new, and small enough for the JIT to keep off the heap. */
    private static final class Locked implements Epoch {
        private final Locks locks;
        private final int member;
        private final int flags;
        private boolean closed;

        Locked(Locks locks, int member, int flags) {
            this.locks = locks;
            this.member = member;
            this.flags = flags;
        }

        @Override
        public void close() {
            try {
                if (closeOnce()) {
                    GIVE_UP.call(locks, member, flags, OutOfLine.NO_RANKS);
                }
            } catch (Error e) {
                // Others would wait for good for a lock that stays held.
                locks.engine.lockFree.failure = e;
                throw e;
            }
        }

        /** The monitor goes away with the allocation, unless the handle is shared. */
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

    public Locks(EpochState state) {
        this.state = state;
        context = state.parts.context;
        engine = context.engine();
        targets = state.targets;
    }

    public Epoch lock(int member, int flags) {
        int taken = (int) TAKE.call(this, member, flags, OutOfLine.NO_RANKS);
        return new Locked(this, member, taken);
    }

    /** Leaves every queue, as the window closes. */
    public void withdrawAll() {
        state.uncontended.releaseAll();
        for (OriginLock lock : state.locks) {
            if (lock != null) {
                lock.withdraw();
            }
        }
        engine.wakeSleepers();
    }

    /** Returns the flags of the lock that it took. */
    private int take(int member, int flags) {
        Target known = flags == EXCLUSIVE && member >= 0 && member < context.size() ? targets.table[member] : null;
        try {
            if (known != null && state.uncontended.tryLock(known)) {
                return UNCONTENDED;
            }
        } catch (Error e) {
            // The lock may be taken, and only this rank's end would then release those who wait for it.
            engine.lockFree.failure = e;
            throw e;
        }
        Section section = engine.lock();
        try {
            if ((flags & ALL) != 0) {
                lockAll((flags & UNCHECKED) != 0);
            } else {
                lockOne(member, (flags & EXCLUSIVE) != 0, (flags & UNCHECKED) != 0);
            }
            return flags;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    private int giveUp(int member, int flags) {
        Target uncontended = flags == UNCONTENDED ? targets.table[member] : null;
        if (uncontended != null && state.uncontended.tryUnlock(uncontended)) {
            return flags;
        }
        Section section = engine.lock();
        try {
            if (context.isClosed() || member == Communicator.NO_RANK) {
                return flags;
            }
            if (uncontended != null) {
                state.uncontended.wakeWaiters(uncontended);
                context.requireAlive(member, "unlock");
            } else if ((flags & ALL) != 0) {
                unlockAll((flags & UNCHECKED) != 0);
            } else {
                unlockOne(member);
            }
            return flags;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    private void lockOne(int member, boolean exclusive, boolean unchecked) {
        String call = exclusive ? "lockExclusive" : "lockShared";
        if (member == Communicator.NO_RANK) {
            context.requireOpen(call);
            return;
        }
        Arguments.requireMember(context, member, call);
        context.requireAlive(member, call);
        state.beginPassive(call);
        try {
            lockOn(member, call).acquire(exclusive, unchecked, call);
        } catch (RuntimeException e) {
            state.endPassive();
            throw e;
        }
        // Saves the first operation its trip through the engine's lock.
        if (state.parts.flavor == Flavor.ALLOCATED && !context.isClosed()) {
            targets.openGate(targets.get(member, call), Target.PASSIVE);
        }
    }

    private void lockAll(boolean unchecked) {
        context.requireDeathsAcknowledged("lockAll");
        state.beginPassive("lockAll");
        if (unchecked) {
            state.uncheckedLocksOnAll++;
            return;
        }
        int member = 0;
        try {
            for (; member < context.size(); member++) {
                context.requireDeathsAcknowledged("lockAll");
                if (!context.isDead(member)) {
                    lockOn(member, "lockAll").acquire(false, false, "lockAll");
                }
            }
        } catch (RuntimeException e) {
            releaseRange(0, member);
            engine.poll();
            throw e;
        }
    }

    private void unlockOne(int member) {
        OriginLock lock = lockOn(member, "unlock");
        try {
            lock.target.path.flush(Flush.BEFORE_UNLOCK, "unlock");
        } catch (RuntimeException e) {
            releaseRange(member, member + 1);
            engine.poll();
            throw e;
        }
        releaseRange(member, member + 1);
        // Where they are all records, the data, the unlock and this flush leave together.
        lock.target.path.flush(Flush.REMOTE, "unlock");
        context.requireAlive(member, "unlock");
        if (lock.wasExclusive()) {
            state.offerUncontendedLock(lock.target);
        }
    }

    private void unlockAll(boolean unchecked) {
        try {
            targets.flushAll(Flush.REMOTE, "unlock");
        } catch (RuntimeException e) {
            releaseAll(unchecked);
            throw e;
        }
        releaseAll(unchecked);
        // As with a single lock, the next one of any rank then finds these gone.
        targets.flushAll(Flush.REMOTE, "unlock");
        context.requireDeathsAcknowledged("unlock");
    }

    private void releaseAll(boolean unchecked) {
        if (unchecked) {
            state.uncheckedLocksOnAll--;
            targets.shutGates();
        }
        releaseRange(0, unchecked ? 0 : context.size());
        engine.poll();
    }

    /** Ends one passive epoch, with its locks on some members. */
    private void releaseRange(int first, int end) {
        for (int member = first; member < end; member++) {
            OriginLock lock = state.locks[member];
            if (lock != null) {
                lock.release();
                if (!lock.isHeld()) {
                    targets.shutGate(member);
                }
            }
        }
        state.endPassive();
    }

    private OriginLock lockOn(int member, String call) {
        OriginLock lock = state.locks[member];
        if (lock == null) {
            lock = new OriginLock(state, targets.get(member, call));
            state.locks[member] = lock;
        }
        return lock;
    }
}
