package dev.oriel.window.epoch;

import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.OrielTimeoutException;
import dev.oriel.RankFailedException;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.LockedCall;
import dev.oriel.progress.Wait;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.path.Flush;

/**
 * Post, start, complete and wait. An epoch is named by a serial number, so that closing it twice cannot end a later
 * one. The methods that begin, test and end one take the engine's lock.
 */
public final class PostStart {
    private static final int POST = 1;
    private static final int START = 2;
    private static final int NONE = 0;
    private static final LockedCall<PostStart, int[]> BEGIN = new LockedCall<>(PostStart::begin);
    private static final LockedCall<PostStart, String> END = new LockedCall<>(PostStart::end);
    private static final LockedCall<PostStart, String> TEST = new LockedCall<>(PostStart::test);

    private record Started(PostStart owner, int serial) implements Epoch {
        @Override
        public void close() {
            END.run(owner.engine, owner, "end an exposure", serial);
        }
    }

    private record Posted(PostStart owner, int serial) implements Exposure {
        @Override
        public boolean test() {
            TEST.run(owner.engine, owner, "test an exposure", serial);
            return owner.openExposure != serial;
        }

        @Override
        public void close() {
            END.run(owner.engine, owner, "end an exposure", serial);
        }
    }

    private final Context context;
    private final Engine engine;
    private final EpochState state;
    private final EpochGroup origins;
    private int lastSerial;
    private int openAccess = NONE;
    private int openExposure = NONE;

    public PostStart(EpochState state) {
        this.state = state;
        context = state.parts.context;
        engine = context.engine();
        origins = new EpochGroup(context);
    }

    public Exposure post(int[] ranks) {
        BEGIN.run(engine, this, ranks, POST);
        // Only the handle can end the epoch, so this field stays as it is without the lock.
        return new Posted(this, openExposure);
    }

    public Epoch start(int[] ranks, boolean alsoPosts) {
        BEGIN.run(engine, this, ranks, alsoPosts ? POST | START : START);
        return new Started(this, openAccess);
    }

    public boolean isExposed() {
        return openExposure != NONE;
    }

    void requireNoExposure(String call) {
        if (isExposed()) {
            throw state.refusal(call, "an exposure of post() or exchange() is open. Close it first");
        }
    }

    private void begin(int[] ranks, int kinds) {
        String call = kinds == POST ? "post" : kinds == START ? "start" : "exchange";
        EpochGroup.check(context, ranks, call);
        context.requireUsable(call);
        if ((kinds & START) != 0) {
            state.requireIdle(call);
        }
        lastSerial = lastSerial == Integer.MAX_VALUE ? 1 : lastSerial + 1;
        if ((kinds & POST) != 0) {
            requireNoExposure(call);
            origins.begin(ranks);
            openExposure = lastSerial;
            for (int i = 0; i < origins.size(); i++) {
                tellIfAlive(origins.get(i), Slot.POSTS, origins);
            }
        }
        if ((kinds & START) != 0) {
            state.beginStart(ranks);
            openAccess = lastSerial;
        }
    }

    private void end(String call, int serial) {
        try {
            if (openAccess == serial && !context.isClosed()) {
                openAccess = NONE;
                try {
                    complete();
                } catch (IndexOutOfBoundsException miss) {
                    // A bad offset concerns only this rank. The program may go on, and read what its origins have put.
                    awaitOrigins(call, serial);
                    throw miss;
                }
            }
            if (openExposure == serial && !context.isClosed()) {
                awaitOrigins(call, serial);
            }
        } finally {
            if (openExposure == serial) {
                openExposure = NONE;
            }
        }
    }

    private void test(String call, int serial) {
        if (openExposure == serial) {
            engine.poll();
            openExposure = awaitedOrigin(call) < 0 ? NONE : serial;
        }
    }

    /** Completes the epoch at each target as soon as that has posted, since a fixed order could deadlock. */
    private void complete() {
        EpochGroup pending = state.started;
        RuntimeException first = null;
        try (Wait wait = context.await("a post", -1)) {
            while (pending.size() > 0) {
                for (int i = 0; i < pending.size(); ) {
                    try {
                        if (!tryFinishWith(pending.get(i), wait)) {
                            i++;
                            continue;
                        }
                    } catch (RuntimeException e) {
                        first = FirstFailure.merge(first, e);
                    }
                    // A revocation cuts an epoch short, so the target must hear of that and not of a completion.
                    if (!context.isClosed() && !context.isRevoked()) {
                        tellIfAlive(pending.get(i), Slot.COMPLETES, pending);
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

    private void tellIfAlive(int member, Slot notice, EpochGroup group) {
        try {
            if (!context.isDead(member)) {
                state.targets.get(member, "notify").path.tell(notice, group.epochsOf(member));
            }
        } catch (RankFailedException justFound) {
            // Whoever waits for that member will throw.
        }
    }

    private void awaitOrigins(String call, int serial) {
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
        for (int i = 0; i < origins.size(); ) {
            int origin = origins.get(i);
            if (control.get(Slot.COMPLETES.of(origin)) >= origins.epochsOf(origin)
                    && control.get(Slot.RECORDS_APPLIED.of(origin)) >= control.get(Slot.RECORDS_ANNOUNCED.of(origin))) {
                origins.removeAt(i);
            } else {
                context.requirePresent(origin, call);
                i++;
            }
        }
        return origins.size() == 0 ? -1 : origins.get(0);
    }

    /** Records the member that {@code close()} waits for, and ends a wait that would hide an exception. */
    private void dependOn(int member, Wait wait, String call) {
        wait.dependOn(context.group().rankOf(member));
        if (wait.hidesAnException()) {
            throw new OrielTimeoutException(
                    context.cannot(call) + "an exception is on its way out, so it gave up waiting for " + wait);
        }
    }
}
