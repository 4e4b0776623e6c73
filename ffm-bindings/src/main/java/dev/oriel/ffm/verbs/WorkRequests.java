package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_FENCE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_INLINE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_SEND_SIGNALED;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_ATOMIC_CMP_AND_SWP;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_RDMA_READ;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_RDMA_WRITE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WR_SEND_WITH_IMM;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.verbs.generated.ibv_send_wr;
import dev.oriel.ffm.verbs.generated.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** A reusable chain of {@code ibv_send_wr}, which a NIC has read by the time a post returns. */
public final class WorkRequests {
    public static final int MAX_CHAIN = 32;
    public static final int MAX_GATHER_ENTRIES = 16;

    public static final int WRITE = IBV_WR_RDMA_WRITE();
    public static final int READ = IBV_WR_RDMA_READ();
    public static final int SIGNALLED = IBV_SEND_SIGNALED();
    public static final int INLINE = IBV_SEND_INLINE();
    public static final int FENCE = IBV_SEND_FENCE();

    private static final long REQUEST_BYTES = ibv_send_wr.sizeof();
    private static final long ENTRY_BYTES = ibv_sge.sizeof();
    private static final long SLOT_BYTES = REQUEST_BYTES + MAX_GATHER_ENTRIES * ENTRY_BYTES;

    // The generated accessors of nested structs would allocate a segment for each level.
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long ATOMIC = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();

    /** The JIT drops the checks of a constant segment. {@link #chain} and {@link #gather} check the bounds. */
    private static final MemorySegment ADDRESSES = Segments.view(0, Long.MAX_VALUE, Arena.global());

    private final MemorySegment memory;
    private final long first;

    /** The address of the request that is being described. */
    private long current;

    private int entries;

    public WorkRequests(Arena arena) {
        memory = Segments.unscoped(arena.allocate(MAX_CHAIN * SLOT_BYTES, Long.BYTES));
        first = memory.address();
        for (long at = first; at < first + memory.byteSize(); at += SLOT_BYTES) {
            setLong(at + ibv_send_wr.sg_list$offset(), at + REQUEST_BYTES);
        }
        begin();
    }

    /** The first request. */
    public MemorySegment head() {
        return memory;
    }

    /** Starts a chain. The calls that follow describe its last request, and {@link #end} comes after them. */
    public void begin() {
        current = first;
        entries = 0;
    }

    /** Adds local memory to the request. */
    public void gather(long address, int bytes, int lkey) {
        long at = current + REQUEST_BYTES + Objects.checkIndex(entries++, MAX_GATHER_ENTRIES) * ENTRY_BYTES;
        setLong(at + ibv_sge.addr$offset(), address);
        setInt(at + ibv_sge.length$offset(), bytes);
        setInt(at + ibv_sge.lkey$offset(), lkey);
    }

    /** Makes the request a {@link #WRITE} or a {@link #READ}. */
    public void transfer(int opcode, long remoteAddress, int rkey) {
        setOpcode(opcode);
        setLong(current + RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), remoteAddress);
        setInt(current + RDMA + ibv_send_wr.wr.rdma.rkey$offset(), rkey);
    }

    public void send(int immediate) {
        setOpcode(IBV_WR_SEND_WITH_IMM());
        ADDRESSES.set(Completions.IMMEDIATE, current + ibv_send_wr.imm_data$offset(), immediate);
    }

    public void fetchAdd(long remoteAddress, int rkey, long addend) {
        atomic(IBV_WR_ATOMIC_FETCH_AND_ADD(), remoteAddress, rkey, addend, 0);
    }

    public void compareSwap(long remoteAddress, int rkey, long expected, long value) {
        atomic(IBV_WR_ATOMIC_CMP_AND_SWP(), remoteAddress, rkey, expected, value);
    }

    /** Finishes the request and starts another behind it. */
    public void chain(long id, int flags) {
        Objects.checkIndex(current + SLOT_BYTES - first, MAX_CHAIN * SLOT_BYTES);
        finish(id, flags, current + SLOT_BYTES);
        current += SLOT_BYTES;
        entries = 0;
    }

    /** Finishes the request and the chain. */
    public void end(long id, int flags) {
        finish(id, flags, 0);
    }

    private void atomic(int opcode, long remoteAddress, int rkey, long compareOrAdd, long swap) {
        setOpcode(opcode);
        long at = current + ATOMIC;
        setLong(at + ibv_send_wr.wr.atomic.remote_addr$offset(), remoteAddress);
        setLong(at + ibv_send_wr.wr.atomic.compare_add$offset(), compareOrAdd);
        setLong(at + ibv_send_wr.wr.atomic.swap$offset(), swap);
        setInt(at + ibv_send_wr.wr.atomic.rkey$offset(), rkey);
    }

    private void setOpcode(int opcode) {
        setInt(current + ibv_send_wr.opcode$offset(), opcode);
    }

    private void finish(long id, int flags, long next) {
        setLong(current + ibv_send_wr.wr_id$offset(), id);
        setLong(current + ibv_send_wr.next$offset(), next);
        setInt(current + ibv_send_wr.num_sge$offset(), entries);
        setInt(current + ibv_send_wr.send_flags$offset(), flags);
    }

    private static void setLong(long address, long value) {
        ADDRESSES.set(JAVA_LONG_UNALIGNED, address, value);
    }

    private static void setInt(long address, int value) {
        ADDRESSES.set(JAVA_INT_UNALIGNED, address, value);
    }
}
