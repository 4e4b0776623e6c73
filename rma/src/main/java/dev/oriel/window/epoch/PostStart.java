package dev.oriel.window.epoch;

import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.OrielTimeoutException;
import dev.oriel.RankFailedException;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Section;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Notice;
import dev.oriel.window.path.Path.Flush;

/**
 * Post, start, complete and wait. An epoch is named by a serial number, so that closing it twice cannot end a later
 * one. The methods that begin, test and end one take the lock.
 */
public final class PostStart {
    private static final int POST = 1;
    private static final int START = 2;
    private static final long NONE = 0;
    private static final OutOfLine<PostStart> BEGIN =
            new OutOfLine<>((self, _, kinds, ranks) -> self.begin(ranks, (kinds & POST) != 0, (kinds & START) != 0));
    private static final OutOfLine<PostStart> END = new OutOfLine<>((self, serial, _, _) -> self.end(serial));

    private record Started(PostStart owner, long serial) implements Epoch {
        @Override
        public void close() {
            END.call(owner, serial, 0, OutOfLine.NO_RANKS);
        }
    }

    private record Posted(PostStart owner, long serial) implements Exposure {
        @Override
        public boolean test() {
            return owner.test(serial);
        }

        @Override
        public void close() {
            END.call(owner, serial, 0, OutOfLine.NO_RANKS);
        }
    }

    private final Context context;
    private final Engine engine;
    private final EpochState state;
    private final EpochGroup origins;
    private long serials;
    private long openAccess = NONE;
    private long openExposure = NONE;

    public PostStart(EpochState state) {
        this.state = state;
        context = state.parts.context;
        engine = context.engine();
        origins = new EpochGroup(context);
    }

    public Exposure post(int[] ranks) {
        long serial = BEGIN.call(this, NONE, POST, ranks);
        return new Posted(this, serial);
    }

    public Epoch start(int[] ranks, boolean alsoPosts) {
        long serial = BEGIN.call(this, NONE, alsoPosts ? POST | START : START, ranks);
        return new Started(this, serial);
    }

    public boolean isExposed() {
        return openExposure != NONE;
    }

    void requireNoExposure(String call) {
        if (isExposed()) {
            throw state.refusal(call, "an exposure of post() or exchange() is open. Close it first");
        }
    }

    private long begin(int[] ranks, boolean posts, boolean starts) {
        String call = !starts ? "post" : posts ? "exchange" : "start";
        EpochGroup.check(context, ranks, call);
        Section section = engine.lock();
        try {
            context.requireUsable(call);
            if (starts) {
                state.requireIdle(call);
            }
            long serial = ++serials;
            if (posts) {
                requireNoExposure(call);
                origins.begin(ranks);
                openExposure = serial;
                for (int i = 0; i < origins.size(); i++) {
                    tellIfAlive(origins.get(i), Notice.POST, origins);
                }
            }
            if (starts) {
                state.beginStart(ranks);
                openAccess = serial;
            }
            return serial;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    private long end(long serial) {
        Section section = engine.lock();
        try {
            if (openAccess == serial && !context.isClosed()) {
                openAccess = NONE;
                try {
                    complete();
                } catch (IndexOutOfBoundsException miss) {
                    // This rank's own affair: a program that goes on will read what its origins put.
                    awaitOrigins(serial);
                    throw miss;
                }
            }
            if (openExposure == serial && !context.isClosed()) {
                awaitOrigins(serial);
            }
            return NONE;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            if (openExposure == serial) {
                openExposure = NONE;
            }
            engine.unlock(section);
        }
    }

    private boolean test(long serial) {
        Section section = engine.lock();
        try {
            if (openExposure == serial) {
                engine.poll();
                openExposure = awaitedOrigin("test an exposure") < 0 ? NONE : serial;
            }
            return openExposure != serial;
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }

    /** Tells each target as soon as it has posted: waiting for them in a fixed order could deadlock. */
    private void complete() {
        EpochGroup pending = state.started;
        RuntimeException first = null;
        try (Wait wait = context.await("a post", -1)) {
            while (pending.size() > 0) {
                for (int i = pending.size() - 1; i >= 0; i--) {
                    try {
                        if (!tryFinishWith(pending.get(i), wait)) {
                            continue;
                        }
                    } catch (RuntimeException e) {
                        first = FirstFailure.merge(first, e);
                    }
                    // A revocation cuts an epoch short, so the target must hear of that and not of a completion.
                    if (!context.isClosed() && !context.isRevoked()) {
                        tellIfAlive(pending.get(i), Notice.COMPLETE, pending);
                    }
                    pending.removeAt(i);
                }
                if (pending.size() > 0) {
                    wait.pause();
                }
            }
        } finally {
            state.end();
        }
        if (first != null) {
            throw first;
        }
    }

    private boolean tryFinishWith(int target, Wait wait) {
        String call = "complete an epoch";
        context.requireAlive(target, call);
        if (!state.hasPosted(target)) {
            context.requirePresent(target, call);
            dependOn(target, wait, call);
            return false;
        }
        // Only an answer tells whether memory that can be withdrawn was still there.
        state.targets.flush(target, state.parts.flavor == Flavor.ALLOCATED ? Flush.LOCAL : Flush.REMOTE, call);
        return true;
    }

    private void tellIfAlive(int member, Notice notice, EpochGroup group) {
        try {
            if (!context.isDead(member)) {
                state.targets.get(member, "notify").path.tell(notice, group.epochsOf(member));
            }
        } catch (RankFailedException justFound) {
            // Whoever waits for that member will throw.
        }
    }

    private void awaitOrigins(long serial) {
        String call = "end an exposure";
        try (Wait wait = context.await("an origin to complete its epoch", -1)) {
            for (int origin; openExposure == serial && (origin = awaitedOrigin(call)) >= 0; wait.pause()) {
                dependOn(origin, wait, call);
            }
        }
    }

    /** An origin that has yet to complete, or -1. Throws if one never will. */
    private int awaitedOrigin(String call) {
        context.requireUsable(call);
        ControlBlock control = state.parts.own.control();
        for (int i = origins.size() - 1; i >= 0; i--) {
            int origin = origins.get(i);
            if (control.get(Notice.COMPLETE.from(origin)) >= origins.epochsOf(origin)
                    && control.get(Slot.RECORDS_APPLIED.of(origin)) >= control.get(Slot.RECORDS_ANNOUNCED.of(origin))) {
                origins.removeAt(i);
            } else {
                context.requirePresent(origin, call);
            }
        }
        return origins.size() == 0 ? -1 : origins.get(0);
    }

    /** Names what a {@code close()} waits for, and ends the wait if it would keep an exception from being seen. */
    private void dependOn(int member, Wait wait, String call) {
        wait.dependOn(context.group().rankOf(member));
        if (wait.hidesAnException()) {
            throw new OrielTimeoutException(
                    context.cannot(call) + "an exception is on its way out, so it gave up waiting for " + wait);
        }
    }
}
