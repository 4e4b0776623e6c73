package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.wire.Incoming;
import org.jspecify.annotations.Nullable;

/** Passive epochs, at the origin. The methods that begin and end one take the lock. */
final class Locks {
    // The flags that tell kinds of lock apart.
    static final int UNCHECKED = 1;
    static final int ALL = 2;
    static final int EXCLUSIVE = 4;
    private static final int SOLO = 8;

    private static final OutOfLine<Locks> TAKE =
            new OutOfLine<>((locks, member, flags, _) -> locks.take((int) member, flags));
    private static final OutOfLine<Locks> GIVE_UP =
            new OutOfLine<>((locks, member, flags, _) -> locks.giveUp((int) member, flags));

    private final Core core;
    private final Context context;
    private final Engine engine;
    private final Targets targets;
    private final Access access;
    private final @Nullable Hold[] holds;
    private int uncheckedLocksOnAll;

    Locks(Core core, Access access) {
        this.core = core;
        this.access = access;
        context = core.context();
        engine = core.engine();
        targets = core.targets();
        holds = new Hold[context.size()];
        access.setLocked(this::covers);
    }

    Epoch lock(int member, int flags) {
        int taken = (int) TAKE.call(this, member, flags, OutOfLine.NO_RANKS);
        return new Epochs.Locked(this, member, taken);
    }

    void unlock(int member, int flags) {
        GIVE_UP.call(this, member, flags, OutOfLine.NO_RANKS);
    }

    /** Returns the flags of the lock that it took. */
    private int take(int member, int flags) {
        Target known = flags == EXCLUSIVE && member >= 0 && member < holds.length ? targets.existing(member) : null;
        if (known != null && access.solos.tryLock(known)) {
            return SOLO;
        }
        if ((flags & ALL) != 0) {
            lockAll((flags & UNCHECKED) != 0);
        } else {
            lockOne(member, (flags & EXCLUSIVE) != 0, (flags & UNCHECKED) != 0);
        }
        return flags;
    }

    private int giveUp(int member, int flags) {
        if (flags != SOLO || !access.solos.tryUnlock(requireNonNull(targets.existing(member)))) {
            unlockSlowly(member, flags);
        }
        return flags;
    }

    private void lockOne(int member, boolean exclusive, boolean unchecked) {
        String call = exclusive ? "lockExclusive" : "lockShared";
        if (member == Communicator.NO_RANK) {
            context.requireOpen(call);
            return;
        }
        Arguments.requireMember(context, member, call);
        engine.lock();
        try {
            context.requireAlive(member, call);
            access.beginPassive(call);
            try {
                holdOn(member, call).acquire(exclusive, unchecked, call);
            } catch (RuntimeException e) {
                access.endPassive();
                throw e;
            }
            // Saves the first operation its trip through the lock.
            Target target = targets.existing(member);
            if (target != null && core.kind() == Kind.ALLOCATED && !context.isClosed()) {
                targets.open(target, Target.PASSIVE);
            }
        } finally {
            engine.unlock();
        }
    }

    private void lockAll(boolean unchecked) {
        engine.lock();
        try {
            context.requireDeathsAcknowledged("lockAll");
            access.beginPassive("lockAll");
            if (unchecked) {
                uncheckedLocksOnAll++;
            } else {
                acquireAll();
            }
        } finally {
            engine.unlock();
        }
    }

    private void unlockSlowly(int member, int flags) {
        engine.lock();
        try {
            if (context.isClosed() || member == Communicator.NO_RANK) {
                return;
            }
            if (flags == SOLO) {
                access.solos.finishUnlock(requireNonNull(targets.existing(member)));
                context.requireAlive(member, "unlock");
            } else if ((flags & ALL) != 0) {
                unlockAll((flags & UNCHECKED) != 0);
            } else {
                unlockOne(member);
            }
        } finally {
            engine.unlock();
        }
    }

    void onAnswer(int member, Incoming record) {
        Hold hold = holds[member];
        int outcome = record.detail();
        record.require(outcome >= LockQueue.GRANTED && outcome < context.size(), "no such holder");
        if (hold != null) {
            hold.onAnswer(record.first(), outcome);
        }
    }

    /** Leaves every queue, as the window closes. */
    void withdrawAll() {
        access.solos.releaseAll();
        for (Hold hold : holds) {
            if (hold != null) {
                hold.withdraw();
            }
        }
        engine.wakeSleepers();
    }

    private boolean covers(int member) {
        Hold hold = holds[member];
        return uncheckedLocksOnAll > 0 || (hold != null && hold.isHeld());
    }

    private void acquireAll() {
        int member = 0;
        try {
            for (; member < holds.length; member++) {
                context.requireDeathsAcknowledged("lockAll");
                if (!context.isDead(member)) {
                    holdOn(member, "lockAll").acquire(false, false, "lockAll");
                }
            }
        } catch (RuntimeException e) {
            releaseFirst(member);
            throw e;
        }
    }

    private void unlockOne(int member) {
        Hold hold = requireNonNull(holds[member]);
        Outstanding outstanding = targets.outstandingAt(member);
        try {
            if (outstanding != null && (!hold.unlocksByFragment() || outstanding.canBeOvertaken())) {
                outstanding.flush("unlock");
            }
        } catch (RuntimeException e) {
            release(member);
            access.endPassive();
            engine.poll();
            throw e;
        }
        release(member);
        access.endPassive();
        if (outstanding != null) {
            // The data, the unlock and this flush leave together.
            outstanding.flush("unlock");
        } else if (hold.unlocksByFragment()) {
            context.channelTo(member).push();
        }
        context.requireAlive(member, "unlock");
        Target target = targets.existing(member);
        LockQueue queue = hold.queueForSolo();
        if (target != null && queue != null && core.kind() == Kind.ALLOCATED) {
            access.offerSolo(target, queue);
        }
    }

    private void unlockAll(boolean unchecked) {
        try {
            targets.flushAll(false, "unlock");
        } finally {
            if (unchecked) {
                uncheckedLocksOnAll--;
                targets.closeGates();
            }
            releaseFirst(unchecked ? 0 : holds.length);
        }
        context.requireDeathsAcknowledged("unlock");
    }

    private void releaseFirst(int members) {
        for (int member = 0; member < members; member++) {
            release(member);
        }
        access.endPassive();
        engine.poll();
    }

    private void release(int member) {
        Hold hold = holds[member];
        if (hold != null) {
            hold.release();
            if (!hold.isHeld()) {
                targets.closeGate(member);
            }
        }
    }

    private Hold holdOn(int member, String call) {
        Hold hold = holds[member];
        if (hold == null) {
            hold = new Hold(core, member, call);
            holds[member] = hold;
        }
        return hold;
    }
}
