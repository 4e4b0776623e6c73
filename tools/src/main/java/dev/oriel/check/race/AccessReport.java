package dev.oriel.check.race;

import dev.oriel.check.order.VectorClock;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * What an origin tells a target in one control message.
 *
 * @param window the window's name, from {@link Conflict#nameOf}
 * @param complete accesses that are complete at the origin's {@code tick}; a load or store is complete when it starts
 * @param flushes whether the writes that earlier reports listed as {@code signalled} are now complete too
 * @param signal the number of a signal that is about to be raised, or {@link #NO_SIGNAL}
 * @param signalled the writes that are complete once the target has seen that signal
 * @param clock the clock that the signal passes on, or empty to say that the previous signal was not raised
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record AccessReport(
        String window,
        List<Access> complete,
        long tick,
        boolean flushes,
        int signal,
        List<Access> signalled,
        long[] clock) {
    static final int NO_SIGNAL = -1;

    static AccessReport read(DataInput in, int origin) throws IOException {
        return new AccessReport(
                in.readUTF(),
                Access.readAll(in, origin),
                in.readLong(),
                in.readBoolean(),
                in.readInt(),
                Access.readAll(in, origin),
                VectorClock.read(in));
    }

    void write(DataOutput out) throws IOException {
        out.writeUTF(window);
        Access.writeAll(out, complete);
        out.writeLong(tick);
        out.writeBoolean(flushes);
        out.writeInt(signal);
        Access.writeAll(out, signalled);
        VectorClock.write(out, clock);
    }
}
