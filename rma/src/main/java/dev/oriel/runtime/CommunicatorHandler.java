package dev.oriel.runtime;

import dev.oriel.collective.Agreement;
import dev.oriel.collective.Collectives;
import dev.oriel.group.Handler;
import dev.oriel.message.Messages;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** Passes a communicator's records and events to the parts that they concern. */
record CommunicatorHandler(
        Messages messages, Collectives collectives, Agreement agreement, Subsets subsets, Runnable leave)
        implements Handler {
    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        return switch (type) {
            case BARRIER_STEP, BARRIER_SLOTS -> {
                collectives.small.onRecord(member, type, record);
                yield true;
            }
            case SUBSET -> {
                subsets.onRecord(member, record);
                yield true;
            }
            case BALLOT, BALLOT_WANTED -> agreement.onRecord(member, type, record);
            default -> messages.onRecord(member, type, record);
        };
    }

    @Override
    public void onDeath(int member) {
        messages.onDeath(member);
        agreement.onDeath(member);
    }

    @Override
    public void onDeparture(int member) {
        messages.onDeparture(member);
        agreement.onDeparture(member);
    }

    @Override
    public void onRevoked() {
        messages.onRevoked();
    }

    @Override
    public boolean isBusy() {
        return messages.isBusy();
    }

    @Override
    public void onReleased() {
        messages.onReleased();
        collectives.small.release();
    }

    @Override
    public void close() {
        leave.run();
    }
}
