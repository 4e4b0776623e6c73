package dev.oriel.window.epoch;

import static java.util.Objects.requireNonNull;

import dev.oriel.EpochException;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.LockedCall;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Flush;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;

/** Which access epoch is open, and so which operations are allowed. It opens and shuts the targets' gates. */
public final class EpochState {
    private enum Mode {
        NONE("no epoch is open. Call fence(), start() or a lock first", ""),
        IDLE_FENCE("a fence epoch is open", "fence"),
        FENCE("a fence epoch with operations is open. End it with fence() first", "fence"),
        START("an epoch of start() or exchange() is open", "start"),
        PASSIVE("it holds a lock", "lock");

        final String state;
        final String label;

        Mode(String state, String label) {
            this.state = state;
            this.label = label;
        }
    }

    /** What an epoch needs to know of this rank's locks. */
    public interface HeldLocks {
        /** Whether this rank holds a lock on the member, other than a fast one. */
        boolean holds(int member);

        boolean holdsAnyFastLock();

        /** Makes every later lock go through this class. Returns false if a thread holds a fast lock. */
        boolean tryDisableFastLocks();
    }

    /** Stands for every member, in a flush. */
    public static final int ALL = -1;

    private static final LockedCall<EpochState, String> ADMIT = new LockedCall<>(EpochState::openGate);
    private static final LockedCall<EpochState, String> REQUIRE_LOCK = new LockedCall<>(EpochState::requireLocked);
    private static final LockedCall<EpochState, Flush> FLUSH = new LockedCall<>(EpochState::flushLocked);

    public final Parts parts;
    public final Targets targets;
    final EpochGroup started;

    private final HeldLocks locks;
    private final Context context;
    private final Engine engine;
    private Mode mode = Mode.NONE;
    private int passiveEpochs;

    public EpochState(Parts parts, Targets targets, HeldLocks locks) {
        this.locks = locks;
        this.parts = parts;
        this.targets = targets;
        context = parts.context;
        engine = context.engine();
        started = new EpochGroup(context);
    }

    /** Returns a target on which an operation may start now. It may take the engine's lock and wait for a post. */
    public Target admit(int member, String call) {
        Target known = targets.table[member];
        if (known != null && known.isOpen()) {
            return known;
        }
        ADMIT.run(engine, this, call, member);
        return requireNonNull(targets.table[member]);
    }

    /** As {@link #admit}, for a call that is allowed only under a lock. */
    public Target admitUnderLock(int member, String call) {
        Target known = targets.table[member];
        if (known == null || !known.isLocked()) {
            REQUIRE_LOCK.run(engine, this, call, member);
        }
        return admit(member, call);
    }

    private void openGate(String call, int member) {
        requireCovered(member, call);
        if (mode == Mode.START && !hasPosted(member)) {
            try (Wait wait = context.await("a post", member)) {
                while (mode == Mode.START && !hasPosted(member)) {
                    context.requirePresent(member, call);
                    wait.pause();
                    context.requireUsable(call);
                }
            }
            // The wait has let other threads in, which may have ended the epoch.
            requireCovered(member, call);
        }
        Target target = targets.get(member, call);
        if (mode == Mode.IDLE_FENCE) {
            mode = Mode.FENCE;
        }
        boolean active = mode == Mode.FENCE || mode == Mode.START;
        targets.openGate(target, active ? Target.ACTIVE : holdsLockOn(member) ? Target.PASSIVE : Target.FAST_LOCK);
    }

    boolean hasPosted(int member) {
        return parts.own.control().get(Slot.POSTS.of(member)) >= started.epochsOf(member);
    }

    /** Takes the engine's lock, and flushes one member that this rank has locked, or {@link #ALL}. */
    public void flush(int member, Flush depth) {
        FLUSH.run(engine, this, depth, member);
    }

    private void flushLocked(Flush depth, int member) {
        if (member != ALL) {
            String call = depth == Flush.LOCAL ? "flushLocal" : "flush";
            requireLocked(call, member);
            targets.flush(member, depth, call);
            return;
        }
        String call = depth == Flush.LOCAL ? "flushLocalAll" : "flushAll";
        context.requireUsable(call);
        if (mode != Mode.PASSIVE && !locks.holdsAnyFastLock()) {
            throw refusal(call, "it holds no lock. Flushes belong inside a lock or lockAll()");
        }
        targets.flushAll(depth, call);
        context.requireDeathsAcknowledged(call);
    }

    private void requireLocked(String call, int member) {
        context.requireAlive(member, call);
        if (!holdsLockOn(member) && !isFastLocked(member)) {
            throw refusal(call, "it holds no lock on rank " + member + ". Lock it first, or use lockAll()");
        }
    }

    void requireOnlyFence(String call) {
        if (mode == Mode.START || mode == Mode.PASSIVE || !locks.tryDisableFastLocks()) {
            throw refusal(call, (mode == Mode.START ? mode : Mode.PASSIVE).state + ". Close that epoch first");
        }
    }

    /** Throws unless a start or a lock may begin. Either may replace a fence epoch that has no operations. */
    void requireIdle(String call) {
        requireOnlyFence(call);
        if (mode == Mode.FENCE) {
            throw refusal(call, mode.state);
        }
    }

    void endFence(boolean opensNext) {
        // Another thread may have taken a lock while this one waited.
        if (mode != Mode.PASSIVE && mode != Mode.START) {
            targets.shutGates();
            mode = opensNext ? Mode.IDLE_FENCE : Mode.NONE;
        }
    }

    void beginStart(int[] ranks) {
        started.begin(ranks);
        mode = Mode.START;
    }

    public void beginPassive(String call) {
        context.requireUsable(call);
        if (mode == Mode.START || mode == Mode.FENCE) {
            requireIdle(call);
        }
        mode = Mode.PASSIVE;
        passiveEpochs++;
    }

    public void endPassive() {
        if (--passiveEpochs == 0) {
            end();
        }
    }

    /** Whether a lock could begin now without changing any other epoch. */
    public boolean admitsLocks() {
        return mode == Mode.NONE || mode == Mode.PASSIVE;
    }

    public void end() {
        targets.shutGates();
        mode = Mode.NONE;
    }

    public void report(Activity activity) {
        Mode shown = mode == Mode.NONE && locks.holdsAnyFastLock() ? Mode.PASSIVE : mode;
        if (shown != Mode.NONE) {
            activity.addEpoch(shown.label);
        }
    }

    EpochException refusal(String call, String cause) {
        return new EpochException(context.cannot(call) + cause);
    }

    private boolean holdsLockOn(int member) {
        return mode == Mode.PASSIVE && locks.holds(member);
    }

    private boolean isFastLocked(int member) {
        Target target = targets.table[member];
        return target != null && target.isFastLocked;
    }

    private void requireCovered(int member, String call) {
        targets.requireNotClosing(call);
        if (parts.flavor == Flavor.ALLOCATED) {
            context.requireAlive(member, call);
        } else {
            context.requirePresent(member, call);
        }
        if (mode == Mode.PASSIVE || isFastLocked(member)) {
            requireLocked(call, member);
        } else if (mode == Mode.NONE) {
            throw refusal(call, mode.state);
        } else if (mode == Mode.START && !started.contains(member)) {
            throw refusal(call, "rank " + member + " is not in the group given to start() or exchange()");
        }
    }
}
