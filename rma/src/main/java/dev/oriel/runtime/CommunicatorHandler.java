package dev.oriel.runtime;

import dev.oriel.collective.Agreement;
import dev.oriel.collective.Collectives;
import dev.oriel.group.Handler;
import dev.oriel.message.Messages;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** Shares a communicator's records and events between its messages and its agreement. */
record CommunicatorHandler(Messages messages, Collectives collectives, Agreement agreement, Runnable leave)
        implements Handler {
    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        return switch (type) {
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
    public void onReleased() {
        messages.onReleased();
        collectives.release();
    }

    @Override
    public void close() {
        leave.run();
    }
}
