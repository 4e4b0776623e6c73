package dev.oriel.transport;

import dev.oriel.Op;
import dev.oriel.datatype.Run;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A link that also reaches the peer's registered memory. The engine has checked every remote range.
 *
 * <p>Local memory may be any segment that the calling thread can use; a destination is one that every thread can.
 * Registered memory moves without a copy and is busy until the operation completes. Other sources are consumed before
 * the call returns, and other destinations are filled by a poll.
 *
 * <p>The link promises this order and no other:
 *
 * <ul>
 *   <li>A fragment or a read takes effect after all earlier writes and atomics.
 *   <li>An atomic that fetches takes effect after all earlier writes and reads, and after earlier atomics on its word.
 *   <li>Whatever follows a {@link #fence} takes effect after all writes, reads and atomics before it.
 * </ul>
 *
 * <p>The new values of atomics on different words may reach memory in any order, even across a fence.
 */
public interface DirectLink extends Link {
    /** Applies any operator to an aligned long, by the NIC's atomics. It is reused for one operation after another. */
    interface Atomic {
        /** Without an operator it is a compare-and-exchange. With one, the expected value is only a first guess. */
        void start(long address, int rkey, @Nullable Op op, long operand, long expected);

        /** Takes the next step without waiting, and returns true once the {@link #result} is there. */
        boolean advance();

        /** The old value. */
        long result();
    }

    Atomic newAtomic();
    /** Starts to write, and returns how many of the bytes it took: 0 if the link is full. */
    long tryWrite(MemorySegment source, long offset, long bytes, long address, int rkey);

    /** Starts to read, and returns how many of the bytes it asked for: 0 if the link is full. */
    long tryRead(MemorySegment destination, long offset, long bytes, long address, int rkey, BufferOwner owner);

    /** Starts to write or read two runs, and returns the bytes it took. The remote run counts from the address. */
    long tryMove(
            boolean writes,
            MemorySegment local,
            Run localRun,
            long address,
            Run remoteRun,
            int rkey,
            BufferOwner owner);

    /** Starts the NIC's atomic addition to an aligned long. Several may be under way at once. */
    boolean tryAdd(long address, int rkey, long addend);

    /** Starts the NIC's fetch-and-add on an aligned long. The old value lands at the start of {@code result}. */
    boolean tryFetchAdd(long address, int rkey, long addend, MemorySegment result);

    /** Starts the NIC's compare-and-swap on an aligned long. The old value lands at the start of {@code result}. */
    boolean tryCompareSwap(long address, int rkey, long expected, long value, MemorySegment result);

    /** Orders what follows behind what came before. It does not wait, but the link may refuse writes for a while. */
    void fence();

    /**
     * Starts a flush. When {@link #completed} reaches the new {@link #posted}, earlier operations have taken effect.
     */
    boolean tryFlush();

    /** A position that grows with every operation started. */
    long posted();

    /**
     * The position up to which operations have completed locally. It passes a read, an atomic or a write that keeps
     * its source busy with no further call but polls; other writes may need {@link #tryFlush}.
     */
    long completed();

    /** The position that {@link #completed} must reach before the link is done with all callers' memory. */
    long busyUntil();
}
