package dev.oriel.window.path;

import static java.util.Objects.requireNonNull;

import dev.oriel.Route;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Path.Flush;
import dev.oriel.window.path.mapped.MappedPath;
import dev.oriel.window.path.mapped.RingPath;
import dev.oriel.window.path.mapped.Staging;
import dev.oriel.window.path.rdma.RdmaPath;
import dev.oriel.window.path.records.RecordPath;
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
    private final List<RecordPath> touched = new ArrayList<>();
    private final Staging.Pool staging = new Staging.Pool();
    private int flushesUnderWay;

    public Targets(Parts parts, MemorySegment local) {
        this.parts = parts;
        this.local = local;
        context = parts.context;
        table = new Target[context.size()];
    }

    /** It does not wait, not even for a connection. */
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
        return parts.flavor == Flavor.ALLOCATED && parts.canMap(member)
                ? parts.map(member, call).data()
                : null;
    }

    private Target choosePath(int member, String call) {
        if (!parts.canMap(member)) {
            Path path = context.channelTo(member).route() == Route.RDMA
                    ? new RdmaPath(parts, member, touched)
                    : new RecordPath(parts, member, touched);
            return new Target(member, path, null, null, false);
        }
        MemorySegment data = parts.flavor == Flavor.DYNAMIC ? null : mappingOf(member, call);
        LockQueue queue = new LockQueue(parts.map(member, call).control(), parts, member);
        boolean canBeWithdrawn = parts.flavor == Flavor.EXPOSED && data == null;
        data = canBeWithdrawn ? parts.mapExposed(member) : data;
        MappedPath mapped = new MappedPath(queue, data == null ? MemorySegment.NULL : data, staging);
        boolean mapsAll = data != null && !parts.descriptorOf(member).cardAtomics();
        if (mapsAll && !canBeWithdrawn) {
            return new Target(member, mapped, data, queue, true);
        }
        Path ring = new RingPath(parts, member, touched, mapped, data != null, mapsAll);
        return new Target(member, ring, canBeWithdrawn ? null : data, null, mapsAll);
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
        Target target = table[member];
        if (target != null) {
            target.path.flush(depth, call);
        }
    }

    /** Flushes all living targets, and throws the first error at the end. */
    public void flushAll(Flush depth, String call) {
        int count = touched.size();
        RuntimeException first = null;
        flushesUnderWay++;
        // The first pass only asks, so that the targets answer side by side.
        for (int step = depth == Flush.REMOTE && count > 1 ? 0 : count; step < 2 * count; step++) {
            RecordPath path = touched.get(step < count ? step : step - count);
            if (context.isDead(path.member)) {
                continue;
            }
            try {
                if (step < count) {
                    path.outstanding.startFlush(call);
                } else {
                    path.flush(depth, call);
                }
            } catch (RuntimeException e) {
                first = FirstFailure.merge(first, e);
            }
        }
        for (int i = --flushesUnderWay == 0 ? touched.size() - 1 : -1; i >= 0; i--) {
            if (touched.get(i).outstanding.unlistIfFlushed()) {
                touched.set(i, touched.getLast());
                touched.removeLast();
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** Waits until no operation can touch memory any more, those that other threads slip in meanwhile included. */
    public void settleAll() {
        do {
            List.copyOf(touched).forEach(path -> path.outstanding.settle());
        } while (touched.stream().anyMatch(late -> !context.isDead(late.member) && late.outstanding.canBeOvertaken()));
    }

    /** Takes a record that a target sends to an origin. */
    public void onAnswer(int member, RecordType type, Incoming record) {
        RecordPath path = recordPathTo(member);
        record.require(path != null, "an answer that no one asked for");

        requireNonNull(path).onAnswer(type, record);
    }

    /** Gives up on a member: the replies that are still to come will miss their destinations. */
    public void abandon(int member) {
        shutGate(member);
        RecordPath path = recordPathTo(member);
        if (path != null) {
            path.outstanding.replies.abandon();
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
        touched.stream().filter(path -> path.outstanding.replies.areOwed()).forEach(path -> abandon(path.member));
    }

    public void report(Activity activity) {
        for (int i = 0; i < used.size(); i++) {
            activity.operations += used.get(i).operations;
            activity.bytes += used.get(i).bytes;
        }
        for (int i = 0; i < touched.size() && !context.isClosed(); i++) {
            activity.unconfirmedFragments += touched.get(i).outstanding.unconfirmedRecords();
        }
    }

    private @Nullable RecordPath recordPathTo(int member) {
        Target target = table[member];
        return target != null && target.path instanceof RecordPath path ? path : null;
    }
}
