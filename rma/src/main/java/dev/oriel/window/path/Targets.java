package dev.oriel.window.path;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.window.memory.CpuAtomics;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the path to each member on first use, and knows which are open or have something to flush. */
public final class Targets {
    /** The targets by member, for reading without the lock. */
    public final @Nullable Target[] table;

    private final Context context;
    private final Parts parts;
    private final MemorySegment local;
    private final List<Target> used = new ArrayList<>();
    private final List<Target> open = new ArrayList<>();
    private final List<Outstanding> touched = new ArrayList<>();
    private final Staging.Pool staging = new Staging.Pool();
    private int flushesUnderWay;
    private boolean closing;

    public Targets(Parts parts, MemorySegment local) {
        this.parts = parts;
        this.local = local;
        context = parts.context;
        table = new Target[context.size()];
    }

    /** Returns a member's target, and makes it on first use. It does not wait, not even for a connection. */
    public Target get(int member, String call) {
        Target target = table[member];
        if (target == null) {
            context.requireOpen(call);
            target = choosePath(member, call);
            table[member] = target;
            used.add(target);
        }
        return target;
    }

    /** A member's part, if this rank can load from it and store to it. */
    public @Nullable MemorySegment mappingOf(int member, String call) {
        if (member == context.self()) {
            return local;
        }
        return parts.flavor == Flavor.ALLOCATED && context.sharesMemoryWith(member)
                ? parts.map(member, call).data()
                : null;
    }

    private Target choosePath(int member, String call) {
        if (!context.sharesMemoryWith(member)) {
            Outstanding outstanding = new Outstanding(parts, member, touched);
            return new Target(context, member, new RemotePath(parts, outstanding), null, outstanding, false);
        }
        MemorySegment data = parts.flavor == Flavor.DYNAMIC ? null : mappingOf(member, call);
        CpuAtomics atomics = new CpuAtomics(parts.map(member, call).control(), context, member, parts.longAtomics);
        boolean canBeWithdrawn = parts.flavor == Flavor.EXPOSED && data == null;
        data = canBeWithdrawn ? parts.mapExposed(member) : data;
        MappedPath mapped =
                new MappedPath(parts, data == null ? MemorySegment.NULL : data, staging, atomics, context.engine());
        boolean mapsAll = data != null && !parts.descriptorOf(member).nicAtomics();
        if (mapsAll && !canBeWithdrawn) {
            return new Target(context, member, mapped, data, null, true);
        }
        Outstanding outstanding = new Outstanding(parts, member, touched);
        Path ring = new RingPath(mapped, new RemotePath(parts, outstanding), outstanding, data != null, mapsAll);
        return new Target(context, member, ring, canBeWithdrawn ? null : data, outstanding, mapsAll);
    }

    /** Admits nothing more. Returns false if the window was closing already. */
    public boolean beginClosing() {
        boolean first = !closing;
        closing = true;
        shutGates();
        return first;
    }

    public void requireNotClosing(String call) {
        if (closing) {
            throw new IllegalStateException(context.cannot(call) + "the window is closed");
        }
    }

    public void openGate(Target target, long state) {
        target.setGate(state);
        if (!target.listedAsOpen) {
            target.listedAsOpen = true;
            open.add(target);
        }
    }

    public void shutGate(int member) {
        Target target = table[member];
        if (target != null) {
            target.setGate(Target.SHUT);
        }
    }

    public void shutGates() {
        while (!open.isEmpty()) {
            Target target = open.removeLast();
            target.listedAsOpen = false;
            target.setGate(Target.SHUT);
        }
    }

    public void flush(int member, Flush depth, String call) {
        Outstanding outstanding = outstandingOn(member);
        if (outstanding != null) {
            outstanding.flush(depth, call);
        }
    }

    /** Flushes all living targets, and throws the first error at the end. */
    public void flushAll(Flush depth, String call) {
        int count = touched.size();
        RuntimeException first = null;
        flushesUnderWay++;
        // The first pass only starts the flushes, so that the targets answer in parallel. The second waits for them.
        for (int step = depth == Flush.REMOTE && count > 1 ? 0 : count; step < 2 * count; step++) {
            Outstanding outstanding = touched.get(step < count ? step : step - count);
            if (context.isDead(outstanding.target)) {
                continue;
            }
            try {
                if (step < count) {
                    outstanding.startFlush(call);
                } else {
                    outstanding.flush(depth, call);
                }
            } catch (RuntimeException e) {
                first = FirstFailure.merge(first, e);
            }
        }
        flushesUnderWay--;
        for (int i = 0; flushesUnderWay == 0 && i < touched.size(); ) {
            if (touched.get(i).unlistIfFlushed()) {
                touched.set(i, touched.getLast());
                touched.removeLast();
            } else {
                i++;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Waits until no operation can touch memory, including any that other threads start during the wait. */
    public void settleAll() {
        do {
            List.copyOf(touched).forEach(Outstanding::settle);
        } while (touched.stream().anyMatch(late -> !context.isDead(late.target) && late.canBeOvertaken()));
    }

    /** Handles a record that a target sends to an origin. */
    public void onAnswer(int member, RecordType type, Incoming record) {
        Outstanding outstanding = outstandingOn(member);
        record.require(outstanding != null, "an answer that no one asked for");

        requireNonNull(outstanding).onAnswer(type, record);
    }

    /** Gives up on a member. Its replies that are still to come are dropped. */
    public void abandon(int member) {
        shutGate(member);
        Outstanding outstanding = outstandingOn(member);
        if (outstanding != null) {
            outstanding.replies.abandon();
        }
    }

    /** Allocates nothing, since a rank without heap must shut its gates too. */
    public void onRevoked() {
        for (int i = 0; i < used.size(); i++) {
            abandon(used.get(i).member);
        }
    }

    public void onReleased() {
        shutGates();
        // A request that was answered stays good, however late it is awaited.
        touched.stream().filter(t -> t.replies.answered < t.replies.asked).forEach(t -> abandon(t.target));
    }

    public void report(Activity activity) {
        for (int i = 0; i < touched.size() && !context.isClosed(); i++) {
            activity.unconfirmedFragments += touched.get(i).unconfirmedRecords();
        }
    }

    private @Nullable Outstanding outstandingOn(int member) {
        Target target = table[member];
        return target == null ? null : target.outstanding;
    }
}
