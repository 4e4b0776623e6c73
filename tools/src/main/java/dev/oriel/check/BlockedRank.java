package dev.oriel.check;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The state of a rank that does nothing but wait. If two of these are equal, nothing has happened on that rank between
 * them.
 *
 * @param progress changes with each new wait, each record that arrives and each transfer by the NIC
 * @param certain false if the rank may have another thread that could still act
 * @param awaited the rank that it waits for, or a negative number if the wait names none
 */
record BlockedRank(
        int rank,
        long progress,
        boolean certain,
        String what,
        int awaited,
        String site,
        List<WindowLock> wanted,
        List<WindowLock> held) {
    static void writeAll(DataOutput out, List<BlockedRank> blockedRanks) throws IOException {
        out.writeInt(blockedRanks.size());
        for (BlockedRank blocked : blockedRanks) {
            out.writeInt(blocked.rank);
            out.writeLong(blocked.progress);
            out.writeBoolean(blocked.certain);
            out.writeUTF(blocked.what);
            out.writeInt(blocked.awaited);
            out.writeUTF(blocked.site);
            WindowLock.writeAll(out, blocked.wanted);
            WindowLock.writeAll(out, blocked.held);
        }
    }

    static List<BlockedRank> readAll(DataInput in) throws IOException {
        List<BlockedRank> blockedRanks = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            blockedRanks.add(new BlockedRank(
                    in.readInt(),
                    in.readLong(),
                    in.readBoolean(),
                    in.readUTF(),
                    in.readInt(),
                    in.readUTF(),
                    WindowLock.readAll(in),
                    WindowLock.readAll(in)));
        }
        return blockedRanks;
    }
}
