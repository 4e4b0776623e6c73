package dev.oriel.runtime;

import dev.oriel.collective.Collectives;
import dev.oriel.group.Context;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The members that gave this rank's color, in their new order, and the id of their new context. */
record Split(long contextId, List<Integer> members) {
    /** Collective. */
    static Split of(Context parent, Collectives collectives, String call, int color, int key) {
        ByteBuffer own = ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(parent.contexts().newId())
                .putInt(color)
                .putInt(key);
        ByteBuffer all = collectives.allGather(call, own);
        int each = own.capacity();
        List<Integer> members = IntStream.range(0, parent.size())
                .filter(member -> all.getInt(member * each + Long.BYTES) == color)
                .boxed()
                .sorted(Comparator.comparingInt(member -> all.getInt(member * each + Long.BYTES + Integer.BYTES)))
                .toList();
        return new Split(all.getLong(members.getFirst() * each), members);
    }
}
