package dev.oriel.window.epoch;

import static dev.oriel.group.Contexts.RANK_BITS;

import dev.oriel.collective.Schedule;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Notice;
import dev.oriel.window.path.Path.Flush;

/**
 * A flush of the targets touched, and then a barrier of notices. It takes the steps of the collectives' barrier, so a
 * host's members combine before one of them uses the network.
 *
 * <p>A notice holds the fence's number. A member that finds that another has left says so in its remaining notices,
 * since only a few members wait on the leaver itself.
 */
public final class Fence {
    private static final int NO_ONE = -1;
    private static final OutOfLine<Fence> RUN = new OutOfLine<>((self, _, last, _) -> self.engine.<Fence, Long>locked(
            self, last != 0 ? fence -> fence.runLocked(true) : fence -> fence.runLocked(false)));

    private final Context context;
    private final Engine engine;
    private final EpochState state;
    private final PostStart postStart;
    private final Schedule.Step[] steps;
    /** With one other member the notice can follow the data, and the flush need not wait for an answer. */
    private final Flush depth;

    private long number;
    private int leaver = NO_ONE;
    private boolean underWay;

    public Fence(EpochState state, PostStart postStart) {
        this.state = state;
        this.postStart = postStart;
        context = state.parts.context;
        engine = context.engine();
        steps = Schedule.ofBarrier(context);
        depth = context.size() == 2 && state.parts.flavor == Flavor.ALLOCATED ? Flush.ORDERED : Flush.REMOTE;
    }

    /** Takes the lock. */
    public void run(boolean last) {
        RUN.call(this, 0, last ? 1 : 0, OutOfLine.NO_RANKS);
    }

    private long runLocked(boolean last) {
        context.requireUsable("fence");
        state.requireOnlyFence("fence");
        postStart.requireNoExposure("fence");
        try {
            flushAndMeet("fence");
            return 0;
        } finally {
            state.endFence(!last);
        }
    }

    public void flushAndMeet(String call) {
        context.requireAllAlive(call);
        if (underWay) {
            throw new IllegalStateException(context.cannot(call) + "another thread is inside a fence on this window");
        }
        underWay = true;
        try {
            try {
                state.targets.flushAll(depth, call);
            } catch (RuntimeException e) {
                // A bad offset is this rank's own affair, and must not leave the others waiting.
                meet(call);
                throw e;
            }
            meet(call);
        } finally {
            underWay = false;
        }
    }

    private void meet(String call) {
        context.requireAllAlive(call);
        if (leaver == NO_ONE) {
            // Making a path may fail for want of means, and must leave a fence that can be called again.
            for (int i = 0; i < steps.length && number == 0; i++) {
                var _ = steps[i].sends() ? state.targets.get(steps[i].member(), call) : null;
            }
            number++;
            for (int i = 0; i < steps.length && leaver == NO_ONE; i++) {
                tellIfDue(steps[i], call);
                if (steps[i].receives()) {
                    await(steps[i].member(), call);
                }
            }
            for (int i = 0; i < steps.length && leaver != NO_ONE; i++) {
                tellIfDue(steps[i], call);
            }
        }
        if (leaver != NO_ONE) {
            throw context.left(leaver, call);
        }
    }

    private void tellIfDue(Schedule.Step step, String call) {
        if (step.sends()) {
            state.targets.get(step.member(), call).path.tell(Notice.FENCE, number << RANK_BITS | (leaver + 1));
        }
    }

    private void await(int sender, String call) {
        if (hasHeard(sender)) {
            return;
        }
        try (Wait wait = context.await("a fence", sender)) {
            while (!hasHeard(sender)) {
                if (context.hasLeft(sender)) {
                    leaver = sender;
                    return;
                }
                wait.pause();
                context.requireAllAlive(call);
            }
        }
    }

    private boolean hasHeard(int sender) {
        long notice = state.parts.own.control().get(Notice.FENCE.from(sender));
        long reached = notice >>> RANK_BITS;
        int gone = (int) (notice & ((1 << RANK_BITS) - 1)) - 1;
        if (reached <= number && gone != NO_ONE) {
            leaver = gone;
        }
        return reached >= number || gone != NO_ONE;
    }
}
