package dev.oriel.window.path.records;

import dev.oriel.group.Context;
import dev.oriel.window.memory.LockQueue;
import dev.oriel.window.path.PathLock;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.LockAnswer;
import dev.oriel.wire.WindowRecords.LockRequest;

/** A place in the queue of a target on another host, which stands in line for this rank. */
public final class RecordLock implements PathLock {
    private final Context context;
    private final int target;
    private long requests;
    private int answer;
    private boolean asking;
    private Demand demand = Demand.UNKNOWN;

    RecordLock(Context context, int target) {
        this.context = context;
        this.target = target;
    }

    @Override
    public boolean request(boolean exclusive) {
        answer = LockQueue.BLOCKED;
        Outgoing request = context.newRecord(target, RecordType.LOCK_REQUEST);
        request.set(LockRequest.IS_EXCLUSIVE, exclusive)
                .set(LockRequest.NUMBER, ++requests)
                .send();
        return false;
    }

    @Override
    public int tryTake() {
        return answer;
    }

    @Override
    public Demand demand() {
        Demand known = demand;
        demand = Demand.UNKNOWN;
        if (known == Demand.UNKNOWN && !asking) {
            asking = true;
            context.newRecord(target, RecordType.LOCK_REQUEST)
                    .set(LockRequest.ASKS_FOR_DEMAND, true)
                    .send();
        }
        return known;
    }

    @Override
    public void release() {
        context.newRecord(target, RecordType.UNLOCK).append();
    }

    void onAnswer(Incoming record) {
        if (record.is(LockAnswer.TELLS_DEMAND)) {
            asking = false;
            demand = record.is(LockAnswer.IS_WANTED) ? Demand.SOME : Demand.NONE;
            return;
        }
        int outcome = record.getInt(LockAnswer.DEAD_HOLDER);
        record.require(outcome >= LockQueue.GRANTED && outcome < context.size(), "no such holder");
        if (record.getLong(LockAnswer.REQUEST) == requests) {
            answer = outcome;
        }
    }
}
