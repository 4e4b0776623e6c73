package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Counters that an origin raises behind its data, on that data's path. Every method takes the lock. */
final class Signals {
    private final Core core;
    private final Context context;
    private final Engine engine;
    private final Access access;
    private final Transfers transfers;

    Signals(Core core, Access access, Transfers transfers) {
        this.core = core;
        this.access = access;
        this.transfers = transfers;
        context = core.context();
        engine = core.engine();
    }

    /** Puts the source first, if there is one. */
    void signal(int member, long offset, @Nullable MemorySegment source, int signal, String call) {
        requireSignal(signal, call);
        if (!transfers.isTarget(member, call)) {
            return;
        }
        if (source != null) {
            requireLocked(member, call);
            // Without the lock, which a long copy into mapped memory would keep from the agent.
            transfers.put(member, offset, null, source, null, false);
        }
        engine.lock();
        try {
            access.requireLocked(member, call);
            Target target = access.admit(member, call);
            Outstanding outstanding = target.outstanding();
            if (outstanding != null && target.atomics instanceof CardAtomics) {
                // A fragment follows the card's writes, but could pass its atomics.
                outstanding.awaitSources(call);
            }
            Parts.Part part = core.parts().mapped(member, call);
            if (part != null && (outstanding == null || !outstanding.hasFragmentsInFlight())) {
                part.control().getAndAdd(ControlBlock.signal(signal), 1);
                core.notices().wake(member);
            } else {
                requireNonNull(outstanding).send(RecordType.SIGNAL, signal, call);
                outstanding.channel.push();
                outstanding.awaitSources(call);
            }
        } finally {
            engine.unlock();
        }
    }

    long count(int signal) {
        requireSignal(signal, "signalCount");
        engine.lock();
        try {
            context.requireOpen("signalCount");
            engine.poll();
            return core.parts().control().get(ControlBlock.signal(signal));
        } finally {
            engine.unlock();
        }
    }

    void await(int signal, long atLeast, @Nullable Duration timeout, int[] senders) {
        String call = "awaitSignal";
        requireSignal(signal, call);
        Members.check(context, senders, call);
        engine.lock();
        try (Wait wait = context.await("a signal", senders.length == 1 ? senders[0] : -1)) {
            context.requireUsable(call);
            while (core.parts().control().get(ControlBlock.signal(signal)) < atLeast) {
                requireSenders(senders, call);
                wait.throwIfInterrupted();
                wait.throwAfter(timeout);
                wait.pause();
                context.requireUsable(call);
            }
        } finally {
            engine.unlock();
        }
        VarHandle.fullFence();
    }

    private void requireLocked(int member, String call) {
        Target target = core.targets().existing(member);
        if (target == null || target.gate() != Target.PASSIVE) {
            engine.lock();
            try {
                access.requireLocked(member, call);
            } finally {
                engine.unlock();
            }
        }
    }

    /** One sender's departure proves nothing, since it may have signalled first. */
    private void requireSenders(int[] senders, String call) {
        int gone = -1;
        boolean anyPresent = false;
        for (int sender : senders) {
            if (sender != Communicator.NO_RANK) {
                context.requireAlive(sender, call);
                if (context.hasLeft(sender)) {
                    gone = sender;
                } else {
                    anyPresent = true;
                }
            }
        }
        if (gone >= 0 && !anyPresent) {
            throw context.left(gone, call);
        }
        if (!anyPresent) {
            context.requireSomeoneElse(call);
        }
    }

    private void requireSignal(int signal, String call) {
        if (signal < 0 || signal >= ControlBlock.SIGNALS) {
            throw new IndexOutOfBoundsException(context.cannot(call) + "there is no signal " + signal
                    + "; the signals are 0 to " + (ControlBlock.SIGNALS - 1));
        }
    }
}
