package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/**
 * A short cut for the exclusive lock on mapped memory that no one else wants: one atomic instruction each way, and no
 * engine lock. It is offered on a target after an ordinary lock of it, by setting its gate to {@link Target#SOLO}, and
 * whatever shuts the gate takes the offer back. A locker takes the lock and then reads the gate; a fence or a start
 * shuts the gate and then reads the lock; so one of them sees the other.
 */
final class SoloLocks {
    private final Core core;
    private final Context context;
    private final List<Target> offered = new ArrayList<>(0);

    SoloLocks(Core core) {
        this.core = core;
        context = core.context();
    }

    /** The caller knows that no fence or start epoch is open. */
    void offer(Target target, LockQueue queue) {
        if (!target.listedAsSolo) {
            target.listedAsSolo = true;
            target.queue = queue;
            offered.add(target);
        }
        core.targets().open(target, Target.SOLO);
    }

    /** Needs no lock. */
    boolean tryLock(Target target) {
        LockQueue queue = target.offersSolo() ? target.queue : null;
        if (queue == null || !queue.tryLockSolo()) {
            return false;
        }
        if (queue.isEmpty() && target.offersSolo()) {
            target.heldSolo = true;
            return true;
        }
        unlock(target);
        return false;
    }

    /** Needs no lock. Returns false if there is more to do: see {@link #finishUnlock}. */
    boolean tryUnlock(Target target) {
        LockQueue queue = requireNonNull(target.queue);
        target.heldSolo = false;
        try {
            queue.unlockSolo();
            return queue.isEmpty() && target.offersSolo();
        } catch (IllegalStateException windowClosed) {
            return true;
        }
    }

    /** Takes the lock, and wakes the members that queued up meanwhile. */
    void finishUnlock(Target target) {
        core.engine().lock();
        try {
            if (!context.isClosed()) {
                requireNonNull(target.queue).wakeWaiters(target.member, core.notices());
            }
        } finally {
            core.engine().unlock();
        }
    }

    boolean isHeld(int member) {
        Target target = core.targets().existing(member);
        return target != null && target.heldSolo;
    }

    boolean isAnyHeld() {
        for (int i = 0; i < offered.size(); i++) {
            if (offered.get(i).heldSolo) {
                return true;
            }
        }
        return false;
    }

    /** Takes all offers back, unless a lock is held. */
    boolean tryRetract() {
        for (; !offered.isEmpty(); offered.removeLast().listedAsSolo = false) {
            Target target = offered.getLast();
            if (target.offersSolo()) {
                target.setGate(Target.CLOSED);
            }
            VarHandle.fullFence();
            if (requireNonNull(target.queue).isHeldSoloHere()) {
                return false;
            }
        }
        return true;
    }

    /** Unlocks everything, as the window closes. */
    void releaseAll() {
        for (Target target : List.copyOf(offered)) {
            target.setGate(Target.CLOSED);
            unlock(target);
        }
    }

    private void unlock(Target target) {
        if (!tryUnlock(target)) {
            finishUnlock(target);
        }
    }
}
