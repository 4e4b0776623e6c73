package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Activity;
import dev.oriel.group.Context;
import dev.oriel.group.Handler;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** Hands a window's records and events to the pieces that they concern. */
final class WindowHandler implements Handler {
    private final Core core;
    private final Context context;
    private final Server server;
    private final Attachments attachments;
    private final RmaWindow window;
    private final ServedLocks servedLocks;
    private final Runnable release;

    WindowHandler(Core core, Server server, Attachments attachments, RmaWindow window, Runnable release) {
        this.core = core;
        this.server = server;
        this.attachments = attachments;
        this.window = window;
        this.release = release;
        context = core.context();
        servedLocks = new ServedLocks(core);
    }

    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        switch (type) {
            case PUT, GET, ACCUMULATE, GET_ACCUMULATE, COMPARE_EXCHANGE, SCATTER, EXTENT, SIGNAL, FLUSH, KEY_WANTED -> {
                return context.isRevoked() || server.serve(member, type, record);
            }
            case REPLY -> remoteAt(member, record).outstanding().replies.onReply(record);
            case FAULT ->
                remoteAt(member, record).outstanding().faults.add(record.detail(), record.first(), record.second());
            case FENCE, POST, COMPLETE -> {
                int slot = record.detail();
                record.require(slot >= 0 && slot < ControlBlock.FENCE_SLOTS, "no such round");
                Notices.store(core.parts().control(), member, type, slot, record.first(), record.second());
            }
            case LOCK -> servedLocks.onLock(member, record);
            case UNLOCK -> servedLocks.onUnlock(member);
            case LOCKED -> window.locks.onAnswer(member, record);
            case KEY_LENT -> requireNonNull(remoteAt(member, record).keys()).onLent(record);
            case KEY_RECALLED -> onRecalled(member, record);
            case KEY_RETURNED -> attachments.onReturned(member, record.first());
            default -> record.require(false, "a type that is not for windows");
        }
        return true;
    }

    @Override
    public void onDeath(int member) {
        core.targets().closeGate(member);
        Outstanding outstanding = core.targets().outstandingAt(member);
        if (outstanding != null) {
            outstanding.replies.abandon();
        }
        server.forgetRelayed(member);
        servedLocks.onDeath(member);
    }

    @Override
    public void onDeparture(int member) {
        if (core.kind() != Kind.ALLOCATED) {
            core.targets().closeGate(member);
        }
    }

    @Override
    public void onRevoked() {
        core.targets().closeGates();
        core.targets().abandonReplies();
    }

    @Override
    public void onReleased() {
        core.targets().closeGates();
        // A request that was answered stays good, however late it is awaited.
        for (Outstanding outstanding : core.targets().touched()) {
            if (outstanding.replies.answered() < outstanding.replies.asked()) {
                outstanding.replies.abandon();
            }
        }
        release.run();
    }

    @Override
    public void close() {
        window.close();
    }

    @Override
    public void report(Activity activity) {
        core.targets().report(activity);
        window.access.report(activity);
        if (window.isExposed() && !context.isClosed()) {
            activity.addEpoch("post");
        }
    }

    private void onRecalled(int member, Incoming record) {
        Keys keys = remoteAt(member, record).keys();
        if (keys != null) {
            keys.onRecalled(record.first());
        } else {
            // This goes behind our payloads, and answers a record that came behind theirs.
            context.channelTo(member).append(RecordType.KEY_RETURNED, context.id(), 0, 0, record.first(), 0);
        }
    }

    private Target.Remote remoteAt(int member, Incoming record) {
        Target target = core.targets().existing(member);
        Target.Remote remote = target == null ? null : target.remote;
        record.require(remote != null, "an answer that no one asked for");
        return requireNonNull(remote);
    }
}
