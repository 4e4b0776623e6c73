package dev.oriel.window.lock;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.window.memory.Parts;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.LockAnswer;
import dev.oriel.wire.WindowRecords.LockRequest;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/** Joins the queue of this rank's own lock on behalf of the members on other hosts, and tells them the outcome. */
public final class TargetLock implements Task {
    private final Context context;
    private final LockQueue queue;
    /** Maps each waiting member to the number of its request, in the order of their tickets. */
    private final SequencedMap<Integer, Long> waiting = new LinkedHashMap<>();

    private int first;
    private boolean scheduled;
    private boolean watchesNic;

    public TargetLock(Parts parts) {
        context = parts.context;
        queue = new LockQueue(parts.own.control(), parts, context.self(), parts.isOpenToNicAtomics());
    }

    public void onRequest(int member, Incoming record) {
        if (record.is(LockRequest.ASKS_FOR_DEMAND)) {
            Outgoing answer = context.newRecord(member, RecordType.LOCK_ANSWER).set(LockAnswer.TELLS_DEMAND, true);
            answer.set(LockAnswer.IS_WANTED, queue.words.hasQueuedRival(false)).append();
            return;
        }
        record.require(!queue.hasRequest(member), "a second request for a lock");
        long request = record.getLong(LockRequest.NUMBER);
        if (queue.enqueue(member, record.is(LockRequest.IS_EXCLUSIVE))) {
            answer(member, request, Outcome.GRANTED);
            return;
        }
        queue.wakeWaiters();
        first = waiting.isEmpty() ? member : first;
        waiting.put(member, request);
        if (!scheduled) {
            scheduled = true;
            context.engine().addTask(this);
        }
    }

    public void onUnlock(int member) {
        forget(member);
        if (queue.dequeue(member)) {
            queue.wakeWaiters();
        }
    }

    /** A dead holder keeps its lock, since its data may be half changed. */
    public void onDeath(int member) {
        if (waiting.containsKey(member)) {
            onUnlock(member);
        }
    }

    /** What blocks the first waiter blocks all, so a poll costs the same however many wait. */
    @Override
    public int advance() {
        int result = IDLE;
        Outcome outcome = Outcome.WAITING;
        while (!context.isReleased() && !waiting.isEmpty() && !(outcome = queue.poll(first)).isWaiting()) {
            answer(first, requireNonNull(waiting.get(first)), outcome);
            forget(first);
            result = WORKED;
        }
        if (watchesNic != (outcome == Outcome.WAITING_FOR_NIC)) {
            watchesNic = !watchesNic;
            context.engine().watchMemory(watchesNic);
        }
        scheduled = !context.isReleased() && !waiting.isEmpty();
        return scheduled ? result : DONE;
    }

    private void forget(int member) {
        if (!waiting.isEmpty() && waiting.remove(member) != null && !waiting.isEmpty()) {
            first = waiting.firstEntry().getKey();
        }
    }

    private void answer(int member, long request, Outcome outcome) {
        context.newRecord(member, RecordType.LOCK_ANSWER)
                .set(LockAnswer.REQUEST, request)
                .set(LockAnswer.IS_GRANTED, outcome == Outcome.GRANTED)
                .set(LockAnswer.DEAD_HOLDER, queue.blocker)
                .append();
    }
}
