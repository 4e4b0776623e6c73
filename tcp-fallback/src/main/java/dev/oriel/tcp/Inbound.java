package dev.oriel.tcp;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.ffm.jdk.Segments;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.ZeroCopyDestination;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/** Cuts one link's stream into fragments and zero-copy data. */
final class Inbound {
    private static final int CAPACITY = 4 * Frames.MAX_BYTES;

    private enum Part {
        FRAME,
        ZERO_COPY,
        TRAILER
    }

    private final int rank;
    private final MemorySegment memory;
    private final ByteBuffer buffer;
    private final Views views;
    private final ZeroCopyDestination destination = new ZeroCopyDestination();
    private Part part = Part.FRAME;
    private int start;
    private int end;
    private int consumedBytes;
    private long zeroCopyBytes;
    private long receivedBytes;
    private boolean intact;
    private boolean stalled;
    private boolean closed;

    Inbound(int rank, Arena arena, Views views) {
        this.rank = rank;
        this.views = views;
        memory = Segments.unscoped(arena.allocate(CAPACITY, Long.BYTES));
        buffer = memory.asByteBuffer();
    }

    /** Whether the receiver has put off a fragment, which must be delivered again even if nothing new arrives. */
    boolean isStalled() {
        return stalled;
    }

    void close() {
        closed = true;
        stalled = false;
        destination.clear();
    }

    /**
     * Reads once, and delivers all that is whole. Returns whether anything moved.
     *
     * @throws IOException if the stream has ended or is damaged, after all before that has been delivered
     */
    boolean readFrom(ReadableByteChannel socket, Receiver receiver) throws IOException {
        if (stalled) {
            int before = consumedBytes;
            deliver(receiver);
            return !stalled || consumedBytes != before;
        }
        int count = part == Part.ZERO_COPY ? readZeroCopy(socket) : readFrames(socket);
        if (count < 0) {
            throw new EOFException("its connection has closed");
        }
        if (count > 0) {
            deliver(receiver);
        }
        return count > 0;
    }

    private int readFrames(ReadableByteChannel socket) throws IOException {
        if (start == end || start > CAPACITY - Frames.MAX_BYTES) {
            MemorySegment.copy(memory, start, memory, 0, end - start);
            end -= start;
            start = 0;
        }
        int count = socket.read(buffer.limit(CAPACITY).position(end));
        end += Math.max(count, 0);
        return count;
    }

    private int readZeroCopy(ReadableByteChannel socket) throws IOException {
        MemorySegment target = destination.segment();
        if (target == null) {
            return readFrames(socket);
        }
        try {
            int count =
                    socket.read(views.of(target, destination.offset() + receivedBytes, zeroCopyBytes - receivedBytes));
            receivedBytes += Math.max(count, 0);
            return count;
        } catch (IllegalStateException | IOException memoryGone) {
            // The arena is closed, or the memory faults. If it was the socket that failed, it does so again.
            dropRestOfData();
            return readFrames(socket);
        }
    }

    private void deliver(Receiver receiver) throws IOException {
        stalled = false;
        for (boolean whole = true; whole && !closed; ) {
            whole = switch (part) {
                case FRAME -> deliverFrame(receiver);
                case ZERO_COPY -> copyBufferedData();
                case TRAILER -> endZeroCopy(receiver);
            };
        }
    }

    private boolean deliverFrame(Receiver receiver) throws IOException {
        if (end - start < Frames.HEADER_BYTES) {
            return false;
        }
        int fragmentBytes = memory.get(JAVA_INT_UNALIGNED, start + Frames.FRAGMENT_SIZE);
        zeroCopyBytes = memory.get(JAVA_INT_UNALIGNED, start + Frames.ZERO_COPY_SIZE);
        if (fragmentBytes <= 0
                || fragmentBytes > Link.FRAGMENT_BYTES
                || fragmentBytes % Long.BYTES != 0
                || zeroCopyBytes < 0) {
            throw new IOException("it sent a damaged frame");
        }
        if (end - start < Frames.HEADER_BYTES + fragmentBytes) {
            return false;
        }
        consumedBytes += receiver.onFragment(
                rank, memory, (long) start + Frames.HEADER_BYTES + consumedBytes, fragmentBytes - consumedBytes);
        if (consumedBytes < fragmentBytes) {
            stalled = !closed;
            return false;
        }
        consumedBytes = 0;
        start += Frames.HEADER_BYTES + fragmentBytes;
        if (zeroCopyBytes > 0 && !closed) {
            part = Part.ZERO_COPY;
            receivedBytes = 0;
            intact = true;
            destination.clear();
            receiver.onZeroCopyStart(rank, zeroCopyBytes, destination);
        }
        return true;
    }

    /** Copies the zero-copy data that was read along with its frame. The rest is read straight to its destination. */
    private boolean copyBufferedData() {
        int count = (int) Math.min(end - start, zeroCopyBytes - receivedBytes);
        MemorySegment target = destination.segment();
        try {
            if (target != null) {
                MemorySegment.copy(memory, start, target, destination.offset() + receivedBytes, count);
                Buffers.throwIfFaulted(target);
            }
        } catch (IllegalStateException | InternalError memoryGone) {
            dropRestOfData();
        }
        start += count;
        receivedBytes += count;
        if (receivedBytes == zeroCopyBytes) {
            part = Part.TRAILER;
        }
        return part == Part.TRAILER;
    }

    private boolean endZeroCopy(Receiver receiver) {
        if (end - start < Frames.TRAILER_BYTES) {
            return false;
        }
        intact &= memory.get(JAVA_LONG_UNALIGNED, start) == Frames.INTACT;
        start += Frames.TRAILER_BYTES;
        part = Part.FRAME;
        receiver.onZeroCopyEnd(rank, intact);
        return true;
    }

    private void dropRestOfData() {
        intact = false;
        destination.clear();
    }
}
