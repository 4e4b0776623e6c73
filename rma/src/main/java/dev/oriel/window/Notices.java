package dev.oriel.window;

import dev.oriel.group.Context;
import dev.oriel.wire.RecordType;

/** Fences, posts and completes: each is a store into a member's control block, made here or by that member. */
final class Notices {
    private final Context context;
    private final Parts parts;

    Notices(Context context, Parts parts) {
        this.context = context;
        this.parts = parts;
    }

    void send(int member, RecordType type, int slot, long count, long fragments, String call) {
        Parts.Part part = parts.mapped(member, call);
        if (part == null) {
            context.send(member, type, slot, count, fragments);
        } else {
            store(part.control(), context.self(), type, slot, count, fragments);
            wake(member);
        }
    }

    static void store(ControlBlock control, int sender, RecordType type, int slot, long count, long fragments) {
        if (type == RecordType.FENCE) {
            control.set(ControlBlock.fence(slot), count);
        } else if (type == RecordType.POST) {
            control.set(ControlBlock.posts(sender), count);
        } else {
            control.set(ControlBlock.fragmentsAnnounced(sender), fragments);
            control.set(ControlBlock.completes(sender), count);
        }
    }

    /** Wakes a member after a store that it may be waiting on. Returns false if it is on another host. */
    boolean wake(int member) {
        if (member == context.self()) {
            context.engine().wakeSleepers();
        } else if (parts.canMap(member)) {
            context.channelTo(member).nudge();
        } else {
            return false;
        }
        return true;
    }
}
