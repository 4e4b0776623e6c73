package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;

/**
 * What an origin tells a target in one letter.
 *
 * @param window as {@link Conflict#nameOf} gives it
 * @param complete accesses that are over at the origin's tick; a plain one is over when it starts
 * @param flushes whether that also holds for all that earlier signals followed
 * @param signal the number of a signal that is about to be raised, or {@link #NO_SIGNAL}
 * @param signalled the writes that it follows
 * @param clock what it passes on; empty if the last one was not raised after all
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Report(
        String window,
        List<Touch> complete,
        long tick,
        boolean flushes,
        int signal,
        List<Touch> signalled,
        long[] clock) {
    static final int NO_SIGNAL = -1;

    static Report read(DataInput in, int origin) throws IOException {
        return new Report(
                in.readUTF(),
                Touch.readAll(in, origin),
                in.readLong(),
                in.readBoolean(),
                in.readInt(),
                Touch.readAll(in, origin),
                Clock.read(in));
    }

    void write(DataOutput out) throws IOException {
        out.writeUTF(window);
        Touch.writeAll(out, complete);
        out.writeLong(tick);
        out.writeBoolean(flushes);
        out.writeInt(signal);
        Touch.writeAll(out, signalled);
        Clock.write(out, clock);
    }
}
