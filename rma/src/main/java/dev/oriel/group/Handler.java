package dev.oriel.group;

import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;

/** The window or communicator that takes a context's records and events. A {@code member} is always in its group. */
public interface Handler {
    /**
     * Takes a record, even after this rank has left the context or it was revoked. If {@link Incoming#require} fails,
     * the sender is declared dead. Any other exception is this rank's own fault, and stops it.
     *
     * @return false to have the record delivered again soon, which holds up all that follows from that rank
     */
    boolean onRecord(int member, RecordType type, Incoming record);

    default void onDeath(int member) {}

    /** A watched member has left, and all that it sent before has been taken. */
    default void onDeparture(int member) {}

    default void onRevoked() {}

    /** This rank stops, and must lose its access to the memory of other ranks. There may be no heap to spare. */
    default void onStop() {}

    /** Does what the program's own {@code close()} would. Called when the program closes its world. */
    default void close() {}

    /** Whether something that this rank began still needs a member's answer. See {@link Context#onIdle}. */
    default boolean isBusy() {
        return false;
    }

    /** Adds this handler's pending operations and open epochs to the sums. */
    default void report(Activity activity) {}

    /** All members have left, or the rank has stopped. Nothing follows. */
    default void onReleased() {}
}
