package dev.oriel.rdma;

import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_FENCE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_INLINE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_SIGNALED;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_ATOMIC_CMP_AND_SWP;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_RDMA_READ;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_RDMA_WRITE;

import dev.oriel.ffm.verbs.generated.ibv_send_wr;
import dev.oriel.ffm.verbs.generated.ibv_sge;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A work request, decoded from the struct that a real NIC would read. */
final class SimulatedRequest {
    record Entry(long address, int bytes, int lkey) {}

    final long id;
    final int opcode;
    final boolean isSignalled;
    final boolean isFenced;
    final int immediate;
    final long remoteAddress;
    final int rkey;
    final long compareOrAdd;
    final long swap;
    final List<Entry> entries = new ArrayList<>(1);
    final int bytes;

    /** Copied during the post, or null if the request is not inline. */
    final byte[] inlineData;

    boolean isExecuted;

    /** The steps until it is sent again, since its acknowledgement was lost; or 0. */
    int stepsToRetry;

    /** The turns that a read or an atomic still waits for its answer, since it was overtaken. */
    int turnsHeldBack;

    /** A small result, which only the poll of its completion copies to memory. */
    byte[] resultInCompletion;

    SimulatedRequest(MemorySegment struct) {
        id = ibv_send_wr.wr_id(struct);
        opcode = ibv_send_wr.opcode(struct);
        isSignalled = (ibv_send_wr.send_flags(struct) & IBV_SEND_SIGNALED()) != 0;
        isFenced = (ibv_send_wr.send_flags(struct) & IBV_SEND_FENCE()) != 0;
        immediate = ibv_send_wr.imm_data(struct);
        MemorySegment atomic = ibv_send_wr.wr.atomic(ibv_send_wr.wr(struct));
        MemorySegment rdma = ibv_send_wr.wr.rdma(ibv_send_wr.wr(struct));
        remoteAddress = isAtomic() ? ibv_send_wr.wr.atomic.remote_addr(atomic) : ibv_send_wr.wr.rdma.remote_addr(rdma);
        rkey = isAtomic() ? ibv_send_wr.wr.atomic.rkey(atomic) : ibv_send_wr.wr.rdma.rkey(rdma);
        compareOrAdd = ibv_send_wr.wr.atomic.compare_add(atomic);
        swap = ibv_send_wr.wr.atomic.swap(atomic);
        int total = 0;
        for (int i = 0; i < ibv_send_wr.num_sge(struct); i++) {
            MemorySegment entry = ibv_sge.asSlice(ibv_send_wr.sg_list(struct), i);
            entries.add(new Entry(ibv_sge.addr(entry), ibv_sge.length(entry), ibv_sge.lkey(entry)));
            total += ibv_sge.length(entry);
        }
        bytes = total;
        inlineData = (ibv_send_wr.send_flags(struct) & IBV_SEND_INLINE()) != 0 ? data(0, bytes) : null;
    }

    boolean isWrite() {
        return opcode == IBV_WR_RDMA_WRITE();
    }

    boolean isRead() {
        return opcode == IBV_WR_RDMA_READ();
    }

    boolean isAtomic() {
        return opcode == IBV_WR_ATOMIC_FETCH_AND_ADD() || opcode == IBV_WR_ATOMIC_CMP_AND_SWP();
    }

    boolean awaitsAnswer() {
        return isRead() || isAtomic();
    }

    long applyTo(long old) {
        if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD()) {
            return old + compareOrAdd;
        }
        return old == compareOrAdd ? swap : old;
    }

    boolean hasValidKeys(SimulatedMemory memory) {
        return inlineData != null
                || entries.stream().allMatch(entry -> memory.allowsLocal(entry.lkey, entry.address, entry.bytes));
    }

    /** Some of the bytes to send. */
    byte[] data(int start, int end) {
        if (inlineData != null) {
            return Arrays.copyOfRange(inlineData, start, end);
        }
        byte[] data = new byte[end - start];
        gather(start, MemorySegment.ofArray(data));
        return data;
    }

    /** Fills the local memory from a segment. */
    void scatter(MemorySegment from, long offset) {
        for (Entry entry : entries) {
            MemorySegment.copy(from, offset, SimulatedMemory.HOST, entry.address, entry.bytes);
            offset += entry.bytes;
        }
    }

    /** Fills a segment from the local memory, whose first bytes are left out. */
    void gather(long start, MemorySegment to) {
        long position = -start;
        for (Entry entry : entries) {
            long from = Math.max(0, position);
            long length = Math.min(position + entry.bytes, to.byteSize()) - from;
            if (length > 0) {
                MemorySegment.copy(SimulatedMemory.HOST, entry.address + from - position, to, from, length);
            }
            position += entry.bytes;
        }
    }
}
