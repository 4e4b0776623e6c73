package dev.oriel.window.epoch;

import dev.oriel.EpochException;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Notice;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Path.Flush;
import dev.oriel.window.path.Target;
import dev.oriel.window.path.Targets;
import dev.oriel.window.path.UncontendedLocks;
import org.jspecify.annotations.Nullable;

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

    /** Stands for every member, in a flush. */
    public static final int ALL = -1;

    final Parts parts;
    final Targets targets;
    final EpochGroup started;
    final UncontendedLocks uncontended;
    /** The locks on single members, made on first use. */
    final @Nullable OriginLock[] locks;

    int uncheckedLocksOnAll;

    private final Context context;
    private final Engine engine;
    private Mode mode = Mode.NONE;
    private int passiveEpochs;
    private boolean closing;

    public EpochState(Parts parts, Targets targets) {
        this.parts = parts;
        this.targets = targets;
        context = parts.context;
        engine = context.engine();
        started = new EpochGroup(context);
        uncontended = new UncontendedLocks(context, targets);
        locks = new OriginLock[context.size()];
    }

    /** Returns a target on which an operation may start now. It takes the lock if need be, and may wait for a post. */
    public Target admit(int member, boolean onlyUnderLock, String call) {
        Target known = targets.table[member];
        if (known != null && (onlyUnderLock ? known.isLocked() : known.isOpen())) {
            return known;
        }
        Section section = engine.lock();
        try {
            if (onlyUnderLock) {
                requireLocked(member, call);
            }
            return openGate(member, call);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    private Target openGate(int member, String call) {
        requireCovered(member, call);
        if (mode == Mode.START && !hasPosted(member)) {
            try (Wait wait = context.await("a post", member)) {
                while (mode == Mode.START && !hasPosted(member)) {
                    context.requirePresent(member, call);
                    wait.pause();
                    context.requireUsable(call);
                }
            }
            // Again, since the wait lets other threads in.
            requireCovered(member, call);
        }
        Target target = targets.get(member, call);
        if (mode == Mode.IDLE_FENCE) {
            mode = Mode.FENCE;
        }
        boolean active = mode == Mode.FENCE || mode == Mode.START;
        targets.openGate(target, active ? Target.ACTIVE : holdsLockOn(member) ? Target.PASSIVE : Target.UNCONTENDED);
        return target;
    }

    boolean hasPosted(int member) {
        return parts.own.control().get(Notice.POST.from(member)) >= started.epochsOf(member);
    }

    /** Takes the lock, and flushes a member that this rank has locked, or all. */
    public void flush(int member, Flush depth, String call) {
        Section section = engine.lock();
        try {
            if (member != ALL) {
                requireLocked(member, call);
                targets.flush(member, depth, call);
                return;
            }
            context.requireUsable(call);
            if (mode != Mode.PASSIVE && !uncontended.isAnyHeld()) {
                throw refusal(call, "it holds no lock. Flushes belong inside a lock or lockAll()");
            }
            targets.flushAll(depth, call);
            context.requireDeathsAcknowledged(call);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    private void requireLocked(int member, String call) {
        context.requireAlive(member, call);
        if (!holdsLockOn(member) && !uncontended.isHeld(member)) {
            throw refusal(call, "it holds no lock on rank " + member + ". Lock it first, or use lockAll()");
        }
    }

    void requireOnlyFence(String call) {
        if (mode == Mode.START || mode == Mode.PASSIVE || !uncontended.tryRetract()) {
            throw refusal(call, (mode == Mode.START ? mode : Mode.PASSIVE).state + ". Close that epoch first");
        }
    }

    /** Throws unless a new kind of epoch may begin, which ends an idle fence. */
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

    void beginPassive(String call) {
        context.requireUsable(call);
        if (mode == Mode.START || mode == Mode.FENCE) {
            requireIdle(call);
        }
        mode = Mode.PASSIVE;
        passiveEpochs++;
    }

    void endPassive() {
        if (--passiveEpochs == 0) {
            end();
        }
    }

    /** Lets the next exclusive lock on a target take the short cut. */
    void offerUncontendedLock(Target target) {
        if ((mode == Mode.NONE || mode == Mode.PASSIVE) && parts.flavor == Flavor.ALLOCATED) {
            uncontended.offer(target);
        }
    }

    public void end() {
        targets.shutGates();
        if (mode != Mode.NONE) {
            mode = Mode.NONE;
        }
    }

    /** Admits nothing more. Returns false if the window was closing already. */
    public boolean beginClosing() {
        boolean first = !closing;
        closing = true;
        targets.shutGates();
        return first;
    }

    public void report(Activity activity) {
        Mode shown = mode == Mode.NONE && uncontended.isAnyHeld() ? Mode.PASSIVE : mode;
        if (shown != Mode.NONE) {
            activity.addEpoch(shown.label);
        }
    }

    EpochException refusal(String call, String cause) {
        return new EpochException(context.cannot(call) + cause);
    }

    private boolean holdsLockOn(int member) {
        OriginLock lock = locks[member];
        return mode == Mode.PASSIVE && (uncheckedLocksOnAll > 0 || (lock != null && lock.isHeld()));
    }

    void requireNotClosing(String call) {
        if (closing) {
            throw new IllegalStateException(context.cannot(call) + "the window is closed");
        }
    }

    private void requireCovered(int member, String call) {
        requireNotClosing(call);
        if (parts.flavor == Flavor.ALLOCATED) {
            context.requireAlive(member, call);
        } else {
            context.requirePresent(member, call);
        }
        if (mode == Mode.PASSIVE || uncontended.isHeld(member)) {
            requireLocked(member, call);
        } else if (mode == Mode.NONE) {
            throw refusal(call, mode.state);
        } else if (mode == Mode.START && !started.contains(member)) {
            throw refusal(call, "rank " + member + " is not in the group given to start() or exchange()");
        }
    }
}
