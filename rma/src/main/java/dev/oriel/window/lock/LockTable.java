package dev.oriel.window.lock;

import static java.util.Objects.requireNonNull;

import dev.oriel.window.epoch.EpochState;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;
import dev.oriel.wire.Incoming;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** This rank's locks on the members of one window. */
public final class LockTable implements EpochState.HeldLocks {
    /** How many locks on all members are held with {@code NO_CHECK}. They need no entries. */
    int uncheckedLocksOnAll;

    /** The fast lock of each member that has ever had one enabled. It is read without the engine's lock. */
    final @Nullable FastLock[] fastByMember;

    private final Parts parts;
    private final Targets targets;
    private final @Nullable OriginLock[] byMember;

    /** The fast locks that may be enabled or held. */
    private final List<FastLock> fastLocks = new ArrayList<>(0);

    public LockTable(Parts parts, Targets targets) {
        this.parts = parts;
        this.targets = targets;
        byMember = new OriginLock[parts.context.size()];
        fastByMember = new FastLock[byMember.length];
    }

    OriginLock get(int member, String call) {
        OriginLock lock = byMember[member];
        if (lock == null) {
            lock = new OriginLock(parts, targets, member, call);
            byMember[member] = lock;
        }
        return lock;
    }

    /** Returns null for a member that was never locked. */
    @Nullable
    OriginLock find(int member) {
        return byMember[member];
    }

    /** Enables a fast lock. No epoch of a fence or a start may be open. */
    void enable(FastLock lock) {
        if (!lock.isListed) {
            lock.isListed = true;
            fastLocks.add(lock);
            fastByMember[lock.target.member] = lock;
        }
        targets.openGate(lock.target, Target.FAST_LOCK);
    }

    @Override
    public boolean holds(int member) {
        OriginLock lock = byMember[member];
        return uncheckedLocksOnAll > 0 || (lock != null && lock.isHeld());
    }

    @Override
    public boolean holdsAnyFastLock() {
        for (int i = 0; i < fastLocks.size(); i++) {
            if (fastLocks.get(i).target.isFastLocked) {
                return true;
            }
        }
        return false;
    }

    @Override
    public boolean tryDisableFastLocks() {
        while (!fastLocks.isEmpty() && fastLocks.getLast().tryDisable()) {
            fastLocks.removeLast().isListed = false;
        }
        return fastLocks.isEmpty();
    }

    public void onAnswer(int member, Incoming record) {
        OriginLock lock = byMember[member];
        RecordLock asker = lock == null ? null : lock.byRecords;
        record.require(asker != null, "an answer that no one asked for");
        requireNonNull(asker).onAnswer(record);
    }

    /** Gives up all locks and requests, as the window closes. */
    public void withdrawAll() {
        for (FastLock lock : List.copyOf(fastLocks)) {
            lock.target.shutGate();
            lock.unlockAndWake();
        }
        Arrays.stream(byMember).filter(Objects::nonNull).forEach(OriginLock::withdraw);
        parts.context.engine().wakeSleepers();
    }

    /** Frees this rank's fast lock in a part, which a thread may have taken while another closed the window. */
    public void freeFastLockIn(ControlBlock control) {
        control.lockWords(byMember.length).compareAndSet(LockWords.FAST_HOLDER, parts.context.self() + 1L, 0);
    }
}
