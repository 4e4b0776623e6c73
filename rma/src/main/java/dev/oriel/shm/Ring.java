package dev.oriel.shm;

import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.transport.Link;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;

/**
 * Frames from one writer to one reader, each of whom has an instance. A frame is its length and then a fragment, and
 * starts a cache line. The reader watches the next length, so a short fragment reaches it with one cache miss.
 */
final class Ring {
    private static final int CAPACITY = 4 * Link.FRAGMENT_BYTES;
    private static final int LINE_BYTES = 64;
    private static final int LENGTH_BYTES = Long.BYTES;

    /** Includes the line of the next frame's length, which the writer clears. */
    private static final int CLAIM_BYTES = Link.FRAGMENT_BYTES + 2 * LINE_BYTES;

    /** The reader publishes its position in steps of this size, which never make an empty ring look full. */
    private static final int REPORT_BYTES = Link.FRAGMENT_BYTES / 2;

    private static final MemoryLayout LAYOUT = MemoryLayout.structLayout(
            MemoryLayout.sequenceLayout(CAPACITY, JAVA_BYTE).withName("frames"),
            JAVA_LONG.withName("read"),
            JAVA_LONG.withName("writerWantsRoom"),
            MemoryLayout.paddingLayout(4080));
    private static final long READ = LAYOUT.byteOffset(groupElement("read"));
    private static final long WANTS_ROOM = LAYOUT.byteOffset(groupElement("writerWantsRoom"));
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    static final long BYTES = LAYOUT.byteSize();

    final MemorySegment memory;
    private long position;
    private long reported;

    Ring(MemorySegment memory) {
        this.memory = memory;
    }

    /** Where the current frame's fragment is. */
    long fragmentOffset() {
        return offsetOf(position) + LENGTH_BYTES;
    }

    boolean hasRoom() {
        // Enough for the largest frame, and to clear the length of the next even if that wraps.
        long needed = after(position + CLAIM_BYTES - LINE_BYTES) + LINE_BYTES - CAPACITY;
        if (reported < needed) {
            reported = (long) LONG.getVolatile(asNative(memory), READ);
        }
        return reported >= needed;
    }

    void askForRoom() {
        LONG.setVolatile(asNative(memory), WANTS_ROOM, 1L);
    }

    void publish(int bytes) {
        long frame = offsetOf(position);
        skip(bytes);
        if (memory.get(JAVA_LONG, offsetOf(position)) != 0) {
            memory.set(JAVA_LONG, offsetOf(position), 0);
        }
        // Release: a reader that sees the length also sees the fragment, and the cleared length behind it.
        LONG.setRelease(asNative(memory), frame, (long) bytes);
    }

    /** Clears the length that would follow a short next frame, so that sending that frame takes one store less. */
    void clearAhead() {
        if (position + 2 * LINE_BYTES <= reported + CAPACITY) {
            memory.set(JAVA_LONG, offsetOf(position) + LINE_BYTES, 0);
        }
    }

    /** The size of the next fragment, or 0 if there is none. */
    long peek() {
        return (long) LONG.getAcquire(asNative(memory), offsetOf(position));
    }

    /** Moves past a fragment, and tells whether the writer must be woken. */
    boolean consume(int bytes) {
        skip(bytes);
        if (position - reported < REPORT_BYTES) {
            return false;
        }
        reported = position;
        LONG.setVolatile(asNative(memory), READ, position);
        return (long) LONG.getVolatile(asNative(memory), WANTS_ROOM) != 0
                && (long) LONG.getAndSet(asNative(memory), WANTS_ROOM, 0L) != 0;
    }

    private void skip(int bytes) {
        position = after(position + BitUtil.align(LENGTH_BYTES + bytes, LINE_BYTES));
    }

    /** Where a frame starts if the last one ended here: both sides wrap once the largest would not fit. */
    private static long after(long end) {
        return offsetOf(end) > CAPACITY - CLAIM_BYTES ? BitUtil.align(end, CAPACITY) : end;
    }

    private static long offsetOf(long position) {
        return position & (CAPACITY - 1);
    }
}
