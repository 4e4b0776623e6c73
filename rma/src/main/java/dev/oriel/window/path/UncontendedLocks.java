package dev.oriel.window.path;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.window.memory.LockQueue;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/**
 * A short cut for the exclusive lock on mapped memory that no one else wants: one atomic instruction each way, and no
 * engine lock. It is offered on a target after an ordinary lock of it, by setting its gate to {@link
 * Target#UNCONTENDED}, and whatever shuts the gate takes the offer back. A locker takes the lock and then reads the
 * gate; a fence or a start shuts the gate and then reads the lock; so one of them sees the other.
 */
public final class UncontendedLocks {
    private final Context context;
    private final Targets targets;
    private final List<Target> offered = new ArrayList<>(0);

    public UncontendedLocks(Context context, Targets targets) {
        this.context = context;
        this.targets = targets;
    }

    /** Does nothing where there is no such short cut. The caller knows that no fence or start epoch is open. */
    public void offer(Target target) {
        if (target.queue == null || target.isOpen()) {
            return;
        }
        if (!target.listedAsUncontended) {
            target.listedAsUncontended = true;
            offered.add(target);
        }
        targets.openGate(target, Target.UNCONTENDED);
    }

    /** Needs no lock. */
    public boolean tryLock(Target target) {
        LockQueue queue = target.offersUncontendedLock() ? target.queue : null;
        if (queue == null || !queue.tryLockUncontended()) {
            return false;
        }
        if (queue.isUncontended() && target.offersUncontendedLock()) {
            target.heldUncontended = true;
            return true;
        }
        unlock(target);
        return false;
    }

    /** Needs no lock. Returns false if more has happened meanwhile, and the caller must {@link #wakeWaiters}. */
    public boolean tryUnlock(Target target) {
        LockQueue queue = requireNonNull(target.queue);
        target.heldUncontended = false;
        try {
            queue.unlockUncontended();
            return queue.isEmpty() && target.offersUncontendedLock();
        } catch (IllegalStateException closedOrStopped) {
            return false;
        }
    }

    public void wakeWaiters(Target target) {
        if (!context.isClosed() && !context.engine().isStopped()) {
            requireNonNull(target.queue).wakeWaiters();
        }
    }

    public boolean isHeld(int member) {
        Target target = targets.table[member];
        return target != null && target.heldUncontended;
    }

    public boolean isAnyHeld() {
        for (int i = 0; i < offered.size(); i++) {
            if (offered.get(i).heldUncontended) {
                return true;
            }
        }
        return false;
    }

    /** Takes all offers back, unless a lock is held. */
    public boolean tryRetract() {
        for (; !offered.isEmpty(); offered.removeLast().listedAsUncontended = false) {
            Target target = offered.getLast();
            if (target.offersUncontendedLock()) {
                target.setGate(Target.SHUT);
            }
            VarHandle.fullFence();
            if (requireNonNull(target.queue).isHeldUncontendedHere()) {
                return false;
            }
        }
        return true;
    }

    /** Unlocks everything, as the window closes. */
    public void releaseAll() {
        for (Target target : List.copyOf(offered)) {
            target.setGate(Target.SHUT);
            unlock(target);
        }
    }

    private void unlock(Target target) {
        if (!tryUnlock(target)) {
            context.engine().runLocked(() -> wakeWaiters(target));
        }
    }
}
