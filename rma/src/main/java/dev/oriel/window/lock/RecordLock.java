package dev.oriel.window.lock;

import dev.oriel.window.lock.LockProtocol.Demand;
import dev.oriel.window.path.Outstanding;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.LockAnswer;
import dev.oriel.wire.WindowRecords.LockRequest;

/** The lock of a target on another host, whose {@link TargetLock} joins the queue for this rank. */
final class RecordLock implements LockProtocol {
    private final Outstanding outstanding;
    private long requests;
    private Outcome outcome = Outcome.WAITING;
    private int deadHolder;
    private boolean asksForDemand;
    private Demand demand = Demand.UNKNOWN;

    RecordLock(Outstanding outstanding) {
        this.outstanding = outstanding;
    }

    @Override
    public boolean request(boolean exclusive) {
        outcome = Outcome.WAITING;
        outstanding
                .newRecord(RecordType.LOCK_REQUEST)
                .set(LockRequest.IS_EXCLUSIVE, exclusive)
                .set(LockRequest.NUMBER, ++requests)
                .send();
        return false;
    }

    @Override
    public Outcome poll() {
        return outcome;
    }

    @Override
    public int deadHolder() {
        return deadHolder;
    }

    @Override
    public Demand demand() {
        Demand known = demand;
        demand = Demand.UNKNOWN;
        if (known == Demand.UNKNOWN && !asksForDemand) {
            asksForDemand = true;
            outstanding
                    .newRecord(RecordType.LOCK_REQUEST)
                    .set(LockRequest.ASKS_FOR_DEMAND, true)
                    .send();
        }
        return known;
    }

    @Override
    public boolean needsFlushBeforeRelease() {
        return outstanding.canBeOvertaken();
    }

    @Override
    public void release() {
        outstanding.newRecord(RecordType.UNLOCK).append();
    }

    void onAnswer(Incoming record) {
        if (record.is(LockAnswer.TELLS_DEMAND)) {
            asksForDemand = false;
            demand = record.is(LockAnswer.IS_WANTED) ? Demand.SOME : Demand.NONE;
        } else if (record.getLong(LockAnswer.REQUEST) == requests) {
            deadHolder = record.getInt(LockAnswer.DEAD_HOLDER);
            record.require(deadHolder >= 0 && deadHolder < outstanding.context.size(), "no such holder");
            outcome = record.is(LockAnswer.IS_GRANTED) ? Outcome.GRANTED : Outcome.HOLDER_DEAD;
        }
    }
}
