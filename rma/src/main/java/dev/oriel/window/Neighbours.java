package dev.oriel.window;

import dev.oriel.RankFailedException;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.RecordType;

/**
 * Post, start, complete and wait. Each is a count in a control block. An epoch is named by a serial number, so that
 * closing it twice cannot end a later one.
 */
final class Neighbours {
    static final int POST = 1;
    static final int START = 2;

    private static final long NONE = 0;

    private static final OutOfLine<Neighbours> OPEN = new OutOfLine<>(
            (neighbours, _, kinds, ranks) -> neighbours.open(ranks, (kinds & POST) != 0, (kinds & START) != 0));
    private static final OutOfLine<Neighbours> CLOSE = new OutOfLine<>((neighbours, serial, _, _) -> {
        neighbours.close(serial);
        return NONE;
    });

    private final Core core;
    private final Context context;
    private final Engine engine;
    private final Access access;
    private final Members origins;
    private long serials;
    private long openAccess = NONE;
    private long openExposure = NONE;

    Neighbours(Core core, Access access) {
        this.core = core;
        this.access = access;
        context = core.context();
        engine = core.engine();
        origins = new Members(context);
    }

    /** Takes the lock, and opens an exposure, an access epoch or both. */
    long begin(int[] ranks, int kinds) {
        return OPEN.call(this, NONE, kinds, ranks);
    }

    private long open(int[] ranks, boolean posts, boolean starts) {
        String call = !starts ? "post" : posts ? "exchange" : "start";
        Members.check(context, ranks, call);
        engine.lock();
        try {
            context.requireUsable(call);
            if (starts) {
                access.requireIdle(call);
            }
            long serial = ++serials;
            if (posts) {
                requireNoExposure(call);
                origins.begin(ranks);
                openExposure = serial;
                for (int i = 0; i < origins.size(); i++) {
                    notifyIfAlive(origins.get(i), RecordType.POST, origins.epochsOf(origins.get(i)), 0);
                }
            }
            if (starts) {
                access.beginStart(ranks);
                openAccess = serial;
            }
            return serial;
        } finally {
            engine.unlock();
        }
    }

    boolean isExposed() {
        return openExposure != NONE;
    }

    void requireNoExposure(String call) {
        if (isExposed()) {
            throw access.refusal(call, "an exposure of post() or exchange() is open. Close it first");
        }
    }

    /** Takes the lock, and ends whatever {@link #begin} opened under this number. */
    void end(long serial) {
        CLOSE.call(this, serial, 0, OutOfLine.NO_RANKS);
    }

    private void close(long serial) {
        engine.lock();
        try {
            if (context.isClosed()) {
                return;
            }
            if (openAccess == serial) {
                openAccess = NONE;
                try {
                    complete();
                } catch (IndexOutOfBoundsException miss) {
                    // This rank's own affair: a program that goes on will read what its origins put.
                    awaitOrigins(serial);
                    throw miss;
                }
            }
            if (openExposure == serial) {
                awaitOrigins(serial);
            }
        } finally {
            if (openExposure == serial) {
                openExposure = NONE;
            }
            engine.unlock();
        }
    }

    /** Takes the lock. */
    boolean test(long serial) {
        engine.lock();
        try {
            if (openExposure == serial) {
                engine.poll();
                if (awaitedOrigin("test an exposure") >= 0) {
                    return false;
                }
                openExposure = NONE;
            }
            return true;
        } finally {
            engine.unlock();
        }
    }

    /** Tells each target as soon as it has posted: waiting for them in a fixed order could deadlock. */
    private void complete() {
        Members pending = access.started;
        RuntimeException first = null;
        try (Wait wait = context.await("a post", -1)) {
            while (pending.size() > 0) {
                for (int i = pending.size() - 1; i >= 0; i--) {
                    try {
                        if (tryComplete(pending.get(i), wait)) {
                            pending.removeAt(i);
                        }
                    } catch (RuntimeException e) {
                        first = FirstFailure.merge(first, e);
                        announceCompletion(pending.get(i));
                        pending.removeAt(i);
                    }
                }
                if (pending.size() > 0) {
                    wait.pause();
                }
            }
        } finally {
            access.end();
        }
        if (first != null) {
            throw first;
        }
    }

    private boolean tryComplete(int member, Wait wait) {
        String call = "complete an epoch";
        context.requireAlive(member, call);
        if (!access.hasPosted(member)) {
            context.requirePresent(member, call);
            wait.dependOn(context.group().rankOf(member));
            core.giveUpIfUnwinding(wait, call);
            return false;
        }
        Outstanding outstanding = core.targets().outstandingAt(member);
        if (outstanding != null && core.kind() == Kind.ALLOCATED) {
            outstanding.flushLocally(call);
        } else if (outstanding != null) {
            // Only an answer tells whether the memory was still there.
            outstanding.flush(call);
        }
        announceCompletion(member);
        return true;
    }

    /** A revocation cuts an epoch short, so the target must hear of that and not of a completion. */
    private void announceCompletion(int member) {
        if (!context.isClosed() && !context.isRevoked()) {
            Outstanding outstanding = core.targets().outstandingAt(member);
            long fragments = outstanding == null ? 0 : outstanding.fragmentsSent();
            notifyIfAlive(member, RecordType.COMPLETE, access.started.epochsOf(member), fragments);
            if (outstanding != null) {
                outstanding.channel.push();
            }
        }
    }

    private void notifyIfAlive(int member, RecordType type, long count, long fragments) {
        try {
            if (!context.isDead(member)) {
                core.notices().send(member, type, 0, count, fragments, "notify");
            }
        } catch (RankFailedException justFound) {
            // Whoever waits for that member will throw.
        }
    }

    private void awaitOrigins(long serial) {
        String call = "end an exposure";
        try (Wait wait = context.await("an origin to complete its epoch", -1)) {
            for (int origin; openExposure == serial && (origin = awaitedOrigin(call)) >= 0; ) {
                wait.dependOn(context.group().rankOf(origin));
                core.giveUpIfUnwinding(wait, call);
                wait.pause();
            }
        }
    }

    /** An origin that has yet to complete, or -1. Throws if one never will. */
    private int awaitedOrigin(String call) {
        context.requireUsable(call);
        ControlBlock control = core.parts().control();
        for (int i = origins.size() - 1; i >= 0; i--) {
            int origin = origins.get(i);
            if (control.get(ControlBlock.completes(origin)) >= origins.epochsOf(origin)
                    && control.get(ControlBlock.fragmentsApplied(origin))
                            >= control.get(ControlBlock.fragmentsAnnounced(origin))) {
                origins.removeAt(i);
            } else {
                context.requirePresent(origin, call);
            }
        }
        return origins.size() == 0 ? -1 : origins.get(0);
    }
}
