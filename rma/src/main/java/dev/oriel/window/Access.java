package dev.oriel.window;

import dev.oriel.EpochException;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import java.util.function.IntPredicate;

/** Which access epoch is open, and so which operations are allowed. It opens and closes the targets' gates. */
final class Access {
    private enum Mode {
        NONE("no epoch is open. Call fence(), start() or a lock first"),
        IDLE_FENCE("a fence epoch is open"),
        FENCE("a fence epoch with operations is open. End it with fence() first"),
        START("an epoch of start() or exchange() is open"),
        PASSIVE("it holds a lock");

        final String state;

        Mode(String state) {
            this.state = state;
        }
    }

    final Members started;
    final SoloLocks solos;
    private final Core core;
    private final Context context;
    private final Targets targets;
    private Mode mode = Mode.NONE;
    private int passiveEpochs;
    private boolean shut;
    private IntPredicate locked = _ -> false;

    Access(Core core) {
        this.core = core;
        context = core.context();
        targets = core.targets();
        started = new Members(context);
        solos = new SoloLocks(core);
    }

    void setLocked(IntPredicate isLocked) {
        locked = isLocked;
    }

    /** Returns a target on which an operation may start now. It may wait for a connection or a post. */
    Target admit(int member, String call) {
        Target target = targets.existing(member);
        if (target != null && target.isOpen()) {
            return target;
        }
        requireCovered(member, call);
        target = targets.get(member, call);
        if (mode == Mode.START && !hasPosted(member)) {
            try (Wait wait = context.await("a post", member)) {
                while (mode == Mode.START && !hasPosted(member)) {
                    context.requirePresent(member, call);
                    wait.pause();
                    context.requireUsable(call);
                }
            }
        }
        // Again, since the waits let other threads in.
        requireCovered(member, call);
        if (mode == Mode.IDLE_FENCE) {
            mode = Mode.FENCE;
        }
        if (mode == Mode.FENCE || mode == Mode.START) {
            targets.open(target, Target.ACTIVE);
        } else {
            targets.open(target, mode == Mode.PASSIVE && locked.test(member) ? Target.PASSIVE : Target.SOLO);
        }
        return target;
    }

    boolean hasPosted(int member) {
        return core.parts().control().get(ControlBlock.posts(member)) >= started.epochsOf(member);
    }

    void requireLocked(int member, String call) {
        context.requireAlive(member, call);
        if ((mode != Mode.PASSIVE || !locked.test(member)) && !solos.isHeld(member)) {
            throw refusal(call, "it holds no lock on rank " + member + ". Lock it first, or use lockAll()");
        }
    }

    void requirePassive(String call) {
        context.requireUsable(call);
        if (mode != Mode.PASSIVE && !solos.isAnyHeld()) {
            throw refusal(call, "it holds no lock. Flushes belong inside a lock or lockAll()");
        }
    }

    void requireOnlyFence(String call) {
        if (mode == Mode.START || mode == Mode.PASSIVE || !solos.tryRetract()) {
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
            targets.closeGates();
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
    void offerSolo(Target target, LockQueue queue) {
        if ((mode == Mode.NONE || mode == Mode.PASSIVE) && target.remote == null && !target.isOpen()) {
            solos.offer(target, queue);
        }
    }

    void end() {
        targets.closeGates();
        if (mode != Mode.NONE) {
            mode = Mode.NONE;
        }
    }

    void report(Activity activity) {
        String open = switch (mode) {
            case NONE -> solos.isAnyHeld() ? "lock" : "";
            case IDLE_FENCE, FENCE -> "fence";
            case START -> "start";
            case PASSIVE -> "lock";
        };
        if (!open.isEmpty()) {
            activity.addEpoch(open);
        }
    }

    EpochException refusal(String call, String cause) {
        return new EpochException(context.cannot(call) + cause);
    }

    /** Admits nothing more, as the window closes. */
    void shut() {
        shut = true;
        targets.closeGates();
    }

    private void requireCovered(int member, String call) {
        if (shut) {
            throw new IllegalStateException(context.cannot(call) + "the window is closed");
        }
        if (core.kind() == Kind.ALLOCATED) {
            context.requireAlive(member, call);
        } else {
            context.requirePresent(member, call);
        }
        if (mode == Mode.PASSIVE || solos.isHeld(member)) {
            requireLocked(member, call);
        } else if (mode == Mode.NONE) {
            throw refusal(call, mode.state);
        } else if (mode == Mode.START && !started.contains(member)) {
            throw refusal(call, "rank " + member + " is not in the group given to start() or exchange()");
        }
    }
}
