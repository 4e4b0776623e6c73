package dev.oriel.window;

import dev.oriel.Route;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import dev.oriel.wire.Channel;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members that this rank has used as targets, and which of them are open or have something to flush. */
final class Targets {
    private final Context context;
    private final Parts parts;
    private final Kind kind;
    private final boolean longAtomics;
    private final MemorySegment local;
    private final @Nullable Target[] byMember;
    private final List<Target> used = new ArrayList<>();
    private final List<Target> open = new ArrayList<>();
    private final List<Outstanding> touched = new ArrayList<>();
    private final Staging.Pool staging = new Staging.Pool();
    private int flushesUnderWay;

    Targets(Context context, Parts parts, Kind kind, boolean longAtomics, MemorySegment local) {
        this.context = context;
        this.parts = parts;
        this.kind = kind;
        this.longAtomics = longAtomics;
        this.local = local;
        byMember = new Target[context.size()];
    }

    /** The targets by member, for reading without the lock. */
    @Nullable
    Target[] table() {
        return byMember;
    }

    @Nullable
    Target existing(int member) {
        return byMember[member];
    }

    /** Null if nothing can be under way on that member. */
    @Nullable
    Outstanding outstandingAt(int member) {
        Target target = byMember[member];
        return target == null ? null : target.outstanding();
    }

    /** May wait for a connection. */
    Target get(int member, String call) {
        Target target = byMember[member];
        return target != null ? target : create(member, call);
    }

    void open(Target target, int gate) {
        target.setGate(gate);
        if (!target.listedAsOpen) {
            target.listedAsOpen = true;
            open.add(target);
        }
    }

    void closeGate(int member) {
        Target target = byMember[member];
        if (target != null) {
            target.setGate(Target.CLOSED);
        }
    }

    void closeGates() {
        while (!open.isEmpty()) {
            Target target = open.removeLast();
            target.listedAsOpen = false;
            target.setGate(Target.CLOSED);
        }
    }

    /** Completes the operations on all living targets, at them or only here, and throws the first error at the end. */
    void flushAll(boolean onlyLocally, String call) {
        if (touched.isEmpty()) {
            return;
        }
        RuntimeException first = null;
        int count = touched.size();
        flushesUnderWay++;
        // The first pass only asks, so that the targets answer side by side.
        for (int step = onlyLocally || count == 1 ? count : 0; step < 2 * count; step++) {
            Outstanding outstanding = touched.get(step % count);
            if (context.isDead(outstanding.target)) {
                continue;
            }
            try {
                if (step < count) {
                    outstanding.startFlush(call);
                } else if (onlyLocally) {
                    outstanding.flushLocally(call);
                } else {
                    outstanding.flush(call);
                }
            } catch (RuntimeException e) {
                first = FirstFailure.merge(first, e);
            }
        }
        if (--flushesUnderWay == 0) {
            forgetFlushed();
        }
        if (first != null) {
            throw first;
        }
    }

    /** Makes all replies that are still to come miss their destinations. */
    void abandonReplies() {
        for (Target target : used) {
            if (target.remote != null) {
                target.remote.outstanding().replies.abandon();
            }
        }
    }

    void report(Activity activity) {
        for (int i = 0; i < used.size(); i++) {
            activity.operations += used.get(i).operations;
            activity.bytes += used.get(i).bytes;
        }
        for (int i = 0; i < touched.size() && !context.isClosed(); i++) {
            activity.unconfirmedFragments += touched.get(i).unconfirmedFragments();
        }
    }

    List<Outstanding> touched() {
        return List.copyOf(touched);
    }

    /** Waits until no operation can touch memory any more, those that other threads slip in meanwhile included. */
    void settleAll() {
        do {
            touched().forEach(Outstanding::settle);
        } while (touched.stream().anyMatch(late -> !context.isDead(late.target) && late.canBeOvertaken()));
    }

    private void forgetFlushed() {
        for (int i = touched.size() - 1; i >= 0; i--) {
            if (touched.get(i).unlistIfFlushed()) {
                touched.set(i, touched.getLast());
                touched.removeLast();
            }
        }
    }

    private Target create(int member, String call) {
        DirectLink card = awaitCard(member, call);
        context.requireAlive(member, call);
        Target raced = byMember[member];
        if (raced != null) {
            return raced;
        }
        Parts.Part part = parts.mapped(member, call);
        boolean cardAtomics = parts.descriptorOf(member).cardAtomics();
        Mover mover = null;
        Atomics atomics = null;
        if (part != null && (kind == Kind.ALLOCATED || (kind == Kind.EXPOSED && member == context.self()))) {
            MemorySegment memory = kind == Kind.ALLOCATED ? part.data() : local;
            mover = new MappedMover(memory, staging);
            if (!cardAtomics) {
                AccumulateLock lock = longAtomics ? null : new AccumulateLock(part.control(), context);
                atomics = new MappedAtomics(member, memory, lock, staging);
            }
        }
        Target target = mover != null && atomics != null
                ? new Target(member, mover, atomics, null)
                : remoteTarget(member, mover, card, cardAtomics);
        byMember[member] = target;
        used.add(target);
        return target;
    }

    private Target remoteTarget(int member, @Nullable Mover mapped, @Nullable DirectLink card, boolean cardAtomics) {
        Outstanding outstanding = new Outstanding(context, kind, member, parts.control(), card, touched);
        Cells cells = new Cells(outstanding);
        Scatter scatter = kind == Kind.ALLOCATED ? new Scatter(outstanding) : null;
        Mover mover = mapped != null ? mapped : new FragmentMover(outstanding, scatter);
        Atomics atomics = new FragmentAtomics(outstanding, cells, cardAtomics ? null : scatter);
        Keys keys = null;
        if (card != null) {
            keys = new Keys(outstanding, kind, parts.descriptorOf(member));
            mover = new CardMover(outstanding, card, keys, mover);
            atomics = cardAtomics ? new CardAtomics(outstanding, card, keys, cells, atomics) : atomics;
        }
        return new Target(member, mover, atomics, new Target.Remote(outstanding, cells, keys));
    }

    private @Nullable DirectLink awaitCard(int member, String call) {
        if (parts.canMap(member)) {
            return null;
        }
        Channel channel = context.channelTo(member);
        try (Wait wait = context.await("a connection", member)) {
            while (channel.route() == Route.RDMA && !channel.isConnected()) {
                wait.pause();
                context.requireAlive(member, call);
            }
        }
        return channel.directLink();
    }
}
