package dev.oriel.group;

import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** What a context is for: a window, or a communicator's messages. A member's number is never that of a stranger. */
public interface Handler {
    /**
     * Takes a record, also after this rank has left the context and after it was revoked. Any exception counts as a
     * damaged record, and cuts its sender off.
     *
     * @return false to be offered the record again soon, which holds up all that follows from that rank
     */
    boolean onRecord(int member, RecordType type, Incoming record);

    default void onDeath(int member) {}

    /** A watched member has left, and all that it sent before has been taken. */
    default void onDeparture(int member) {}

    default void onRevoked() {}

    /** Does what the program's own {@code close()} would, as the rank leaves the job. */
    default void close() {}

    /** Adds what is going on here. */
    default void report(Activity activity) {}

    /** All members have left, or the rank has stopped. Nothing follows. */
    default void onReleased() {}
}
