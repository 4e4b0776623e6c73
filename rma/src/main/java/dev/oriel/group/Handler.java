package dev.oriel.group;

import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** What a context is for: a window, or a communicator's messages. A member's number is never that of a stranger. */
public interface Handler {
    /**
     * Takes a record, also after this rank has left the context and after it was revoked. A failed {@link
     * Incoming#require} cuts the sender off. Any other exception is this rank's own fault, and stops it.
     *
     * @return false to be offered the record again soon, which holds up all that follows from that rank
     */
    boolean onRecord(int member, RecordType type, Incoming record);

    default void onDeath(int member) {}

    /** A watched member has left, and all that it sent before has been taken. */
    default void onDeparture(int member) {}

    default void onRevoked() {}

    /** This rank stops, and must lose its access to the memory of other ranks. There may be no heap to spare. */
    default void onStop() {}

    /** Does what the program's own {@code close()} would, as the rank leaves the job. */
    default void close() {}

    /** Adds what is going on here. */
    default void report(Activity activity) {}

    /** All members have left, or the rank has stopped. Nothing follows. */
    default void onReleased() {}
}
