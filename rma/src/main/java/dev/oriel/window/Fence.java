package dev.oriel.window;

import static dev.oriel.group.Contexts.RANK_BITS;

import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.wire.RecordType;
import java.util.stream.IntStream;

/**
 * A flush of the targets touched, and then a dissemination barrier through the control blocks.
 *
 * <p>A notice holds the fence's number. A member that finds that another has left says so in its remaining notices,
 * since only a few members wait on the leaver itself.
 */
final class Fence {
    /** Up to this many members on one host all tell each other at once, which beats several rounds. */
    private static final int MAX_FLAT_MEMBERS = 8;

    private static final int NO_ONE = -1;

    private final Core core;
    private final Context context;
    private final ControlBlock control;
    private final boolean flat;
    private final int slots;
    private long number;
    private int leaver = NO_ONE;
    private boolean underWay;

    Fence(Core core) {
        this.core = core;
        context = core.context();
        control = core.parts().control();
        int members = context.size();
        flat = members <= MAX_FLAT_MEMBERS && IntStream.range(0, members).allMatch(core.parts()::canMap);
        slots = flat ? members - 1 : Integer.SIZE - Integer.numberOfLeadingZeros(members - 1);
    }

    void run(String call) {
        context.requireAllAlive(call);
        if (underWay) {
            throw new IllegalStateException(context.cannot(call) + "another thread is inside a fence on this window");
        }
        underWay = true;
        try {
            core.targets().flushAll(noticeFollowsData(), call);
        } finally {
            try {
                // Also after a bad offset, which is this rank's own affair and must not leave the others waiting.
                barrier(call);
            } finally {
                underWay = false;
            }
        }
    }

    /** With one other member and one ordered stream to it, the notice does what a flush would, without a round trip. */
    private boolean noticeFollowsData() {
        return context.size() == 2
                && core.kind() == Kind.ALLOCATED
                && !core.engine().registry().hasCard()
                && !flat;
    }

    private void barrier(String call) {
        context.requireAllAlive(call);
        if (leaver == NO_ONE) {
            number++;
            for (int sent = 0, heard = 0; heard < slots && leaver == NO_ONE; heard++) {
                for (; sent < (flat ? slots : heard + 1); sent++) {
                    notify(sent, call);
                }
                await(heard, call);
            }
            for (int slot = 0; leaver != NO_ONE && slot < slots; slot++) {
                notify(slot, call);
            }
        }
        if (leaver != NO_ONE) {
            throw context.left(leaver, call);
        }
    }

    private void notify(int slot, String call) {
        long notice = number << RANK_BITS | (leaver + 1);
        core.notices().send(partner(distance(slot)), RecordType.FENCE, slot, notice, 0, call);
    }

    private void await(int slot, String call) {
        if (hasHeard(slot)) {
            return;
        }
        int sender = partner(context.size() - distance(slot));
        try (Wait wait = context.await("a fence", sender)) {
            while (!hasHeard(slot)) {
                if (context.hasLeft(sender)) {
                    leaver = sender;
                    return;
                }
                wait.pause();
                context.requireAllAlive(call);
            }
        }
    }

    private boolean hasHeard(int slot) {
        long notice = control.get(ControlBlock.fence(slot));
        if (notice >>> RANK_BITS == number || (notice >>> RANK_BITS < number && leaverIn(notice) != NO_ONE)) {
            leaver = leaverIn(notice);
            return true;
        }
        return notice >>> RANK_BITS > number;
    }

    private static int leaverIn(long notice) {
        return (int) (notice & ((1 << RANK_BITS) - 1)) - 1;
    }

    private int distance(int slot) {
        return flat ? slot + 1 : 1 << slot;
    }

    private int partner(int distance) {
        int member = context.self() + distance;
        return member < context.size() ? member : member - context.size();
    }
}
