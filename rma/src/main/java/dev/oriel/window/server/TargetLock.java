package dev.oriel.window.server;

import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.memory.Parts;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.LockAnswer;
import dev.oriel.wire.WindowRecords.LockRequest;
import org.agrona.collections.IntArrayList;
import org.agrona.collections.LongArrayList;

/** Stands in this rank's lock queue for the members on other hosts. */
public final class TargetLock implements Task {
    private final Context context;
    private final LockQueue queue;
    private final IntArrayList waiting = new IntArrayList();
    private final LongArrayList requests = new LongArrayList();
    private boolean scheduled;

    public TargetLock(Parts parts) {
        context = parts.context;
        queue = new LockQueue(parts.own.control(), parts, context.self());
    }

    public void onRequest(int member, Incoming record) {
        record.require(!queue.hasRequest(member), "a second request for a lock");
        long request = record.getLong(LockRequest.NUMBER);
        if (queue.enqueue(member, record.is(LockRequest.IS_EXCLUSIVE))) {
            answer(member, request, LockQueue.GRANTED);
            return;
        }
        queue.wakeWaiters();
        waiting.addInt(member);
        requests.addLong(request);
        if (!scheduled) {
            scheduled = true;
            context.engine().addTask(this);
        }
    }

    public void onUnlock(int member) {
        int index = waiting.indexOf(member);
        if (index >= 0) {
            forget(index);
        }
        if (queue.leave(member)) {
            queue.wakeWaiters();
        }
    }

    /** A dead holder keeps its lock, since its data may be half changed. */
    public void onDeath(int member) {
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
        Outgoing answer = context.newRecord(member, RecordType.LOCK_ANSWER);
        answer.set(LockAnswer.REQUEST, request)
                .set(LockAnswer.DEAD_HOLDER, outcome)
                .append();
    }
}
