package dev.oriel.check;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A rank that does nothing but wait. Two equal stalls show that nothing has happened there between them.
 *
 * @param progress changes with each new wait, each record that arrives and each transfer by the card
 * @param certain false if the rank may have another thread that could still act
 * @param awaited the rank that the wait names, or a negative number
 */
record Stall(
        int rank,
        long progress,
        boolean certain,
        String what,
        int awaited,
        String site,
        List<Lock> wanted,
        List<Lock> held) {
    static void writeAll(DataOutput out, List<Stall> stalls) throws IOException {
        out.writeInt(stalls.size());
        for (Stall stall : stalls) {
            out.writeInt(stall.rank);
            out.writeLong(stall.progress);
            out.writeBoolean(stall.certain);
            out.writeUTF(stall.what);
            out.writeInt(stall.awaited);
            out.writeUTF(stall.site);
            Lock.writeAll(out, stall.wanted);
            Lock.writeAll(out, stall.held);
        }
    }

    static List<Stall> readAll(DataInput in) throws IOException {
        List<Stall> stalls = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            stalls.add(new Stall(
                    in.readInt(),
                    in.readLong(),
                    in.readBoolean(),
                    in.readUTF(),
                    in.readInt(),
                    in.readUTF(),
                    Lock.readAll(in),
                    Lock.readAll(in)));
        }
        return stalls;
    }
}
