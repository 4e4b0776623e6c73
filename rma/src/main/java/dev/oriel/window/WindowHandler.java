package dev.oriel.window;

import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.group.FirstFailure;
import dev.oriel.group.Handler;
import dev.oriel.window.epoch.EpochState;
import dev.oriel.window.epoch.Fence;
import dev.oriel.window.epoch.PostStart;
import dev.oriel.window.lock.LockTable;
import dev.oriel.window.lock.Locks;
import dev.oriel.window.lock.TargetLock;
import dev.oriel.window.memory.Attachments;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Flush;
import dev.oriel.window.path.Targets;
import dev.oriel.window.server.Server;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Count;
import dev.oriel.wire.WindowRecords.RkeyRelease;
import java.lang.foreign.MemorySegment;

/** Holds the pieces of one rank's end of a window, hands them its records and events, and closes them. */
final class WindowHandler implements Handler {
    private static final Slot[] NOTICES = {Slot.POSTS, Slot.COMPLETES};

    final Parts parts;
    final Attachments attachments;
    final Targets targets;
    final EpochState epochs;
    final PostStart postStart;
    final Fence fence;
    final Locks locks;

    private final Context context;
    private final LockTable lockTable;
    private final Server server;
    private final TargetLock targetLock;
    private final Runnable release;

    WindowHandler(Parts parts, Attachments attachments, MemorySegment local, Server server, Runnable release) {
        this.parts = parts;
        this.attachments = attachments;
        this.server = server;
        this.release = release;
        context = parts.context;
        targets = new Targets(parts, local);
        lockTable = new LockTable(parts, targets);
        epochs = new EpochState(parts, targets, lockTable);
        postStart = new PostStart(epochs);
        fence = new Fence(epochs, postStart);
        locks = new Locks(epochs, lockTable);
        targetLock = new TargetLock(parts);
    }

    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        switch (type) {
            case OPERATION, WORD_RUN, WHOLE, SIGNAL, FLUSH, RKEY_REQUEST -> {
                return context.isRevoked() || server.serve(member, type, record);
            }
            case REPLY, FAULT, RKEY_GRANT, RKEY_RECALL -> targets.onAnswer(member, type, record);
            case COUNT ->
                parts.own.control().set(record.getEnum(Count.NOTICE, NOTICES).of(member), record.getLong(Count.VALUE));
            case BARRIER_STEP, BARRIER_SLOTS -> fence.barrier.onRecord(member, type, record);
            case LOCK_ANSWER -> lockTable.onAnswer(member, record);
            case LOCK_REQUEST -> targetLock.onRequest(member, record);
            case UNLOCK -> targetLock.onUnlock(member);
            case RKEY_RELEASE -> attachments.onRkeyReleased(member, record.getLong(RkeyRelease.START));
            default -> record.require(false, "a type that is not for windows");
        }
        return true;
    }

    @Override
    public void onDeath(int member) {
        targets.abandon(member);
        server.onDeath(member);
        targetLock.onDeath(member);
    }

    @Override
    public void onDeparture(int member) {
        if (parts.flavor != Flavor.ALLOCATED) {
            targets.shutGate(member);
        }
    }

    @Override
    public void onRevoked() {
        targets.onRevoked();
    }

    @Override
    public void onStop() {
        targets.onRevoked();
        parts.stop();
    }

    @Override
    public void onReleased() {
        targets.onReleased();
        fence.barrier.release();
        release.run();
    }

    @Override
    public void report(Activity activity) {
        targets.report(activity);
        epochs.report(activity);
        if (postStart.isExposed() && !context.isClosed()) {
            activity.addEpoch("post");
        }
    }

    void free() {
        context.requireOpen("free");
        FirstFailure failures = new FirstFailure();
        failures.attempt(this::finishEpochs);
        failures.attempt(() -> fence.flushAndMeet("free"));
        failures.attempt(this::close);
        failures.rethrow();
    }

    @Override
    public void close() {
        if (!targets.beginClosing()) {
            return;
        }
        FirstFailure failures = new FirstFailure();
        if (!context.engine().isHalted()) {
            failures.attempt(this::finishEpochs);
            failures.attempt(targets::settleAll);
        }
        if (parts.flavor != Flavor.ALLOCATED) {
            failures.attempt(attachments::withdrawAll);
        }
        // From here until the views are closed, no other thread gets the engine's lock and starts anything new.
        failures.attempt(lockTable::withdrawAll);
        epochs.end();
        failures.attempt(() -> parts.close(lockTable::freeFastLockIn));
        context.close();
        context.engine().poll();
        failures.rethrow();
    }

    /** Flushes and unlocks what it can. Closing does not throw for a dead target or a revocation. */
    private void finishEpochs() {
        try {
            targets.flushAll(Flush.REMOTE, "close a window");
        } catch (RankFailedException | RevokedException nothingToComplete) {
            // Any call that needs these operations has thrown already, or will never be made.
        } finally {
            lockTable.withdrawAll();
        }
    }
}
