package dev.oriel.tcp;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.libc.Segments;
import dev.oriel.memory.Buffers;
import dev.oriel.transport.Landing;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;

/** Cuts one link's stream into fragments and payloads. */
final class Inbound {
    private static final int CAPACITY = 3 * Frames.MAX_BYTES;

    private enum Part {
        FRAME,
        PAYLOAD,
        TRAILER
    }

    private final int rank;
    private final MemorySegment memory;
    private final ByteBuffer buffer;
    private final Views views;
    private final Landing landing = new Landing();
    private Part part = Part.FRAME;
    private int start;
    private int end;
    private int consumedBytes;
    private long payloadBytes;
    private long landedBytes;
    private boolean intact;
    private boolean stalled;
    private boolean closed;

    Inbound(int rank, Arena arena, Views views) {
        this.rank = rank;
        this.views = views;
        memory = Segments.unscoped(arena.allocate(CAPACITY, Long.BYTES));
        buffer = memory.asByteBuffer();
    }

    /** Whether the receiver has put off a fragment, which must be offered again though nothing new arrives. */
    boolean isStalled() {
        return stalled;
    }

    void close() {
        closed = true;
        stalled = false;
        landing.clear();
    }

    /**
     * Reads once, and offers all that is whole. Returns whether anything moved.
     *
     * @throws IOException if the stream has ended or is damaged, after all before that has been offered
     */
    boolean readFrom(ReadableByteChannel socket, Receiver receiver) throws IOException {
        if (stalled) {
            int before = consumedBytes;
            offer(receiver);
            return !stalled || consumedBytes != before;
        }
        int count = part == Part.PAYLOAD ? readPayload(socket) : readFrames(socket);
        if (count < 0) {
            throw new EOFException("its connection has closed");
        }
        if (count > 0) {
            offer(receiver);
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

    private int readPayload(ReadableByteChannel socket) throws IOException {
        MemorySegment destination = landing.segment();
        if (destination == null) {
            return readFrames(socket);
        }
        try {
            int count = socket.read(views.of(destination, landing.offset() + landedBytes, payloadBytes - landedBytes));
            landedBytes += Math.max(count, 0);
            return count;
        } catch (IllegalStateException | IOException memoryGone) {
            // The arena is closed, or the memory faults. If it was the socket that failed, it does so again.
            loseLanding();
            return readFrames(socket);
        }
    }

    private void offer(Receiver receiver) throws IOException {
        stalled = false;
        for (boolean whole = true; whole && !closed; ) {
            whole = switch (part) {
                case FRAME -> offerFrame(receiver);
                case PAYLOAD -> landBuffered();
                case TRAILER -> endPayload(receiver);
            };
        }
    }

    private boolean offerFrame(Receiver receiver) throws IOException {
        if (end - start < Frames.HEADER_BYTES) {
            return false;
        }
        int fragmentBytes = memory.get(JAVA_INT_UNALIGNED, start + Frames.FRAGMENT_SIZE);
        payloadBytes = memory.get(JAVA_INT_UNALIGNED, start + Frames.PAYLOAD_SIZE);
        if (fragmentBytes <= 0
                || fragmentBytes > Link.FRAGMENT_BYTES
                || fragmentBytes % Long.BYTES != 0
                || payloadBytes < 0) {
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
        if (payloadBytes > 0 && !closed) {
            part = Part.PAYLOAD;
            landedBytes = 0;
            intact = true;
            landing.clear();
            receiver.onPayloadStart(rank, payloadBytes, landing);
        }
        return true;
    }

    /** Lands what came in with the frame before it. The rest is read straight to its place. */
    private boolean landBuffered() {
        int count = (int) Math.min(end - start, payloadBytes - landedBytes);
        MemorySegment destination = landing.segment();
        try {
            if (destination != null) {
                MemorySegment.copy(memory, start, destination, landing.offset() + landedBytes, count);
                Buffers.throwIfFaulted(destination);
            }
        } catch (IllegalStateException | InternalError memoryGone) {
            loseLanding();
        }
        start += count;
        landedBytes += count;
        if (landedBytes == payloadBytes) {
            part = Part.TRAILER;
        }
        return part == Part.TRAILER;
    }

    private boolean endPayload(Receiver receiver) {
        if (end - start < Frames.TRAILER_BYTES) {
            return false;
        }
        intact &= memory.get(JAVA_LONG_UNALIGNED, start) == Frames.INTACT;
        start += Frames.TRAILER_BYTES;
        part = Part.FRAME;
        receiver.onPayloadEnd(rank, intact);
        return true;
    }

    private void loseLanding() {
        intact = false;
        landing.clear();
    }
}
