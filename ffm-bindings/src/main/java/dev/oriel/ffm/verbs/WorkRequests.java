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

    /** The address, size and lkey of each entry. */
    private final long[] gathered = new long[3 * MAX_GATHER_ENTRIES];

    // The request that is being described, and its address.
    private long current;
    private int entries;
    private int opcode;
    private long remoteAddress;
    private int rkey;
    private long operand;
    private long swap;

    public WorkRequests(Arena arena) {
        memory = Segments.unscoped(arena.allocate(MAX_CHAIN * SLOT_BYTES, Long.BYTES));
        first = memory.address();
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
        gathered[3 * entries] = address;
        gathered[3 * entries + 1] = bytes;
        gathered[3 * entries + 2] = lkey;
        entries++;
    }

    /** Makes the request a {@link #WRITE} or a {@link #READ}. */
    public void transfer(int opcode, long remoteAddress, int rkey) {
        this.opcode = opcode;
        this.remoteAddress = remoteAddress;
        this.rkey = rkey;
    }

    public void send(int immediate) {
        opcode = IBV_WR_SEND_WITH_IMM();
        operand = immediate;
    }

    public void fetchAdd(long remoteAddress, int rkey, long addend) {
        transfer(IBV_WR_ATOMIC_FETCH_AND_ADD(), remoteAddress, rkey);
        operand = addend;
        swap = 0;
    }

    public void compareSwap(long remoteAddress, int rkey, long expected, long value) {
        transfer(IBV_WR_ATOMIC_CMP_AND_SWP(), remoteAddress, rkey);
        operand = expected;
        swap = value;
    }

    /** Finishes the request and starts another behind it. */
    public void chain(long id, int flags) {
        Objects.checkIndex(current + SLOT_BYTES - first, MAX_CHAIN * SLOT_BYTES);
        write(id, flags, current + SLOT_BYTES);
        current += SLOT_BYTES;
        entries = 0;
    }

    /** Finishes the request and the chain. */
    public void end(long id, int flags) {
        write(id, flags, 0);
    }

    /**
     * All stores are in this one method, which is too long for the JIT to inline. Deep inside a caller, the JIT would
     * give up on the JDK's own calls, and each store would cost several.
     */
    private void write(long id, int flags, long next) {
        long at = current;
        ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ibv_send_wr.wr_id$offset(), id);
        ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ibv_send_wr.next$offset(), next);
        ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ibv_send_wr.sg_list$offset(), at + REQUEST_BYTES);
        ADDRESSES.set(JAVA_INT_UNALIGNED, at + ibv_send_wr.num_sge$offset(), entries);
        ADDRESSES.set(JAVA_INT_UNALIGNED, at + ibv_send_wr.opcode$offset(), opcode);
        ADDRESSES.set(JAVA_INT_UNALIGNED, at + ibv_send_wr.send_flags$offset(), flags);
        if (opcode == WRITE || opcode == READ) {
            ADDRESSES.set(JAVA_LONG_UNALIGNED, at + RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), remoteAddress);
            ADDRESSES.set(JAVA_INT_UNALIGNED, at + RDMA + ibv_send_wr.wr.rdma.rkey$offset(), rkey);
        } else if (opcode == IBV_WR_SEND_WITH_IMM()) {
            ADDRESSES.set(Completions.IMMEDIATE, at + ibv_send_wr.imm_data$offset(), (int) operand);
        } else {
            ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ATOMIC + ibv_send_wr.wr.atomic.remote_addr$offset(), remoteAddress);
            ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset(), operand);
            ADDRESSES.set(JAVA_LONG_UNALIGNED, at + ATOMIC + ibv_send_wr.wr.atomic.swap$offset(), swap);
            ADDRESSES.set(JAVA_INT_UNALIGNED, at + ATOMIC + ibv_send_wr.wr.atomic.rkey$offset(), rkey);
        }
        long entry = at + REQUEST_BYTES;
        // The test with != keeps the JIT from unrolling a loop that mostly runs once.
        for (int i = 0; i != 3 * entries; i += 3, entry += ENTRY_BYTES) {
            ADDRESSES.set(JAVA_LONG_UNALIGNED, entry + ibv_sge.addr$offset(), gathered[i]);
            ADDRESSES.set(JAVA_INT_UNALIGNED, entry + ibv_sge.length$offset(), (int) gathered[i + 1]);
            ADDRESSES.set(JAVA_INT_UNALIGNED, entry + ibv_sge.lkey$offset(), (int) gathered[i + 2]);
        }
    }
}
