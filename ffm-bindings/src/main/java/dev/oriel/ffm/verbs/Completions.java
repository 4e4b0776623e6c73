package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WC_SUCCESS;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WC_WR_FLUSH_ERR;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.verbs.generated.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A reusable array of {@code ibv_wc}. Of a failed completion, only the id, the status and the queue pair are valid. */
public final class Completions {
    public static final int CAPACITY = 32;

    static final ValueLayout.OfInt IMMEDIATE = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    private final MemorySegment[] entries = new MemorySegment[CAPACITY];

    public Completions(Arena arena) {
        MemorySegment array = Segments.unscoped(ibv_wc.allocateArray(CAPACITY, arena));
        Arrays.setAll(entries, index -> ibv_wc.asSlice(array, index));
    }

    /** An element, for a NIC to fill. The others follow it in memory. */
    public MemorySegment entry(int index) {
        return entries[index];
    }

    public long id(int index) {
        return ibv_wc.wr_id(entries[index]);
    }

    public int queuePair(int index) {
        return ibv_wc.qp_num(entries[index]);
    }

    public boolean isSuccess(int index) {
        return status(index) == IBV_WC_SUCCESS();
    }

    /** Whether it failed only because its queue pair had. */
    public boolean isFlushed(int index) {
        return status(index) == IBV_WC_WR_FLUSH_ERR();
    }

    public int status(int index) {
        return ibv_wc.status(entries[index]);
    }

    public int receivedBytes(int index) {
        return ibv_wc.byte_len(entries[index]);
    }

    public int immediate(int index) {
        return entries[index].get(IMMEDIATE, ibv_wc.imm_data$offset());
    }
}
