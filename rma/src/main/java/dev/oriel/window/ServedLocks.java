package dev.oriel.window;

import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import org.agrona.collections.IntArrayList;
import org.agrona.collections.LongArrayList;

/** Stands in this rank's lock queue for the members on other hosts. */
final class ServedLocks implements Task {
    private final Core core;
    private final Context context;
    private final LockQueue queue;
    private final IntArrayList waiting = new IntArrayList();
    private final LongArrayList requests = new LongArrayList();
    private boolean scheduled;

    ServedLocks(Core core) {
        this.core = core;
        context = core.context();
        queue = new LockQueue(core.parts().control(), context);
    }

    void onLock(int member, Incoming record) {
        record.require(!queue.hasRequest(member), "a second request for a lock");
        if (queue.enqueue(member, record.detail() != 0)) {
            answer(member, record.first(), LockQueue.GRANTED);
            return;
        }
        queue.wakeWaiters(context.self(), core.notices());
        waiting.addInt(member);
        requests.addLong(record.first());
        if (!scheduled) {
            scheduled = true;
            core.engine().addTask(this);
        }
    }

    void onUnlock(int member) {
        int index = waiting.indexOf(member);
        if (index >= 0) {
            forget(index);
        }
        if (queue.leave(member)) {
            queue.wakeWaiters(context.self(), core.notices());
        }
    }

    /** A dead holder keeps its lock, since its data may be half changed. */
    void onDeath(int member) {
        if (waiting.containsInt(member)) {
            onUnlock(member);
        }
    }

    @Override
    public int advance() {
        if (context.isReleased() || waiting.isEmpty()) {
            scheduled = false;
            return DONE;
        }
        int result = IDLE;
        for (int i = waiting.size() - 1; i >= 0; i--) {
            int outcome = queue.tryTake(waiting.getInt(i));
            if (outcome != LockQueue.BLOCKED) {
                answer(waiting.getInt(i), requests.getLong(i), outcome);
                forget(i);
                result = WORKED;
            }
        }
        return result;
    }

    private void forget(int index) {
        waiting.fastUnorderedRemove(index);
        requests.fastUnorderedRemove(index);
    }

    private void answer(int member, long request, int outcome) {
        context.channelTo(member).append(RecordType.LOCKED, context.id(), 0, outcome, request, 0);
    }
}
