package dev.oriel.check;

import dev.oriel.watch.Call;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A window's lock, which a rank holds or asks for. The target is numbered as in the window. */
record WindowLock(long window, int target, boolean exclusive, String site) {
    static final int ALL = Call.ALL;

    boolean excludes(WindowLock other) {
        return window == other.window
                && (exclusive || other.exclusive)
                && (target == other.target || target == ALL || other.target == ALL);
    }

    static void writeAll(DataOutput out, List<WindowLock> locks) throws IOException {
        out.writeInt(locks.size());
        for (WindowLock lock : locks) {
            out.writeLong(lock.window);
            out.writeInt(lock.target);
            out.writeBoolean(lock.exclusive);
            out.writeUTF(lock.site);
        }
    }

    static List<WindowLock> readAll(DataInput in) throws IOException {
        List<WindowLock> locks = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            locks.add(new WindowLock(in.readLong(), in.readInt(), in.readBoolean(), in.readUTF()));
        }
        return locks;
    }
}
