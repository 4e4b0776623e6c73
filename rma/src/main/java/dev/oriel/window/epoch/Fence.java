package dev.oriel.window.epoch;

import dev.oriel.collective.SmallAllReduce;
import dev.oriel.group.Context;
import dev.oriel.progress.LockedCall;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.path.Flush;

/** A fence flushes the targets that the epoch has touched, and then takes part in a barrier. */
public final class Fence {
    private static final LockedCall<Fence, Boolean> RUN =
            new LockedCall<>((fence, isLast, _) -> fence.runLocked(isLast));

    public final SmallAllReduce barrier;

    private final Context context;
    private final EpochState state;
    private final PostStart postStart;
    private final Flush depth;
    private boolean underWay;

    public Fence(EpochState state, PostStart postStart) {
        this.state = state;
        this.postStart = postStart;
        context = state.parts.context;
        barrier = SmallAllReduce.newBarrier(context);
        // With two members, the barrier's step follows the data on one link, so the flush need not await an answer.
        depth = context.size() == 2 && state.parts.flavor == Flavor.ALLOCATED ? Flush.ORDERED : Flush.REMOTE;
    }

    /** Takes the engine's lock. The last fence of a series opens no new epoch. */
    public void run(boolean isLast) {
        RUN.run(context.engine(), this, isLast, 0);
    }

    private void runLocked(boolean isLast) {
        context.requireUsable("fence");
        state.requireOnlyFence("fence");
        postStart.requireNoExposure("fence");
        try {
            flushAndMeet("fence");
        } finally {
            state.endFence(!isLast);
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
                // A bad offset concerns only this rank, and must not leave the others waiting.
                barrier.meet(call);
                throw e;
            }
            barrier.meet(call);
        } finally {
            underWay = false;
        }
    }
}
