package dev.oriel.tcp;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.libc.Segments;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What one link has yet to write: frames in a buffer, and the payloads that belong between them. */
final class Outbound {
    private static final int CAPACITY = 3 * Frames.MAX_BYTES;
    private static final int MAX_PAYLOADS = 16;
    private static final MemorySegment PADDING = Arena.global().allocate(4096);

    private static final class Payload {
        MemorySegment source = MemorySegment.NULL;
        long offset;
        long bytes;

        @Nullable
        BufferOwner owner;

        /** Where its trailer is in the buffer, and so where it goes in the stream. */
        int trailer;
    }

    final MemorySegment memory;
    private final ByteBuffer buffer;
    private final Views views;
    private final Payload[] payloads = new Payload[MAX_PAYLOADS];
    private long payloadsGiven;
    private long payloadsSent;
    private int written;
    private int end;

    Outbound(Arena arena, Views views) {
        this.views = views;
        memory = Segments.unscoped(arena.allocate(CAPACITY, Long.BYTES));
        buffer = memory.asByteBuffer();
        Arrays.setAll(payloads, _ -> new Payload());
    }

    long tryClaim() {
        if (isEmpty()) {
            written = 0;
            end = 0;
        }
        return hasRoom() ? end + Frames.HEADER_BYTES : Link.FULL;
    }

    boolean hasRoom() {
        return end + Frames.MAX_BYTES <= CAPACITY && payloadsGiven - payloadsSent < MAX_PAYLOADS;
    }

    void add(int fragmentBytes, int payloadBytes) {
        memory.set(JAVA_INT_UNALIGNED, end + Frames.FRAGMENT_SIZE, fragmentBytes);
        memory.set(JAVA_INT_UNALIGNED, end + Frames.PAYLOAD_SIZE, payloadBytes);
        end += Frames.HEADER_BYTES + fragmentBytes;
    }

    long add(int fragmentBytes, MemorySegment source, long offset, long bytes, BufferOwner owner) {
        add(fragmentBytes, Math.toIntExact(bytes));
        Payload payload = payloads[(int) (payloadsGiven % MAX_PAYLOADS)];
        payload.source = source;
        payload.offset = offset;
        payload.bytes = bytes;
        payload.owner = owner;
        payload.trailer = end;
        memory.set(JAVA_LONG_UNALIGNED, end, Frames.INTACT);
        end += Frames.TRAILER_BYTES;
        return ++payloadsGiven;
    }

    long payloadsSent() {
        return payloadsSent;
    }

    boolean isEmpty() {
        return written == end;
    }

    /** Writes until the socket is full, and returns whether it took anything. */
    boolean writeTo(WritableByteChannel socket) throws IOException {
        boolean progress = false;
        while (!isEmpty()) {
            Payload payload = payloadsSent < payloadsGiven ? payloads[(int) (payloadsSent % MAX_PAYLOADS)] : null;
            int limit = payload == null ? end : payload.trailer;
            int taken;
            boolean full;
            if (payload == null || written < limit) {
                taken = socket.write(buffer.limit(limit).position(written));
                written += taken;
                full = written < limit;
            } else {
                taken = write(payload, socket);
                full = taken == 0;
            }
            progress |= taken > 0;
            if (full) {
                break;
            }
        }
        return progress;
    }

    /** Drops everything, for a socket that can take no more. A claim stays where it is. */
    void discard() {
        while (payloadsSent < payloadsGiven) {
            finish(payloads[(int) (payloadsSent % MAX_PAYLOADS)]);
        }
        written = end;
    }

    /** Nothing may follow a payload that is cut, since a later record could say that it has arrived. */
    void dropPayloads() {
        if (payloadsSent < payloadsGiven) {
            Payload first = payloads[(int) (payloadsSent % MAX_PAYLOADS)];
            Arrays.stream(payloads).forEach(Outbound::release);
            memory.set(JAVA_LONG_UNALIGNED, first.trailer, Frames.DAMAGED);
            payloadsGiven = payloadsSent + 1;
            end = first.trailer + Frames.TRAILER_BYTES;
        }
    }

    private int write(Payload payload, WritableByteChannel socket) throws IOException {
        int taken;
        try {
            taken = socket.write(
                    payload.owner == null
                            ? views.of(PADDING, 0, payload.bytes)
                            : views.of(payload.source, payload.offset, payload.bytes));
        } catch (IllegalStateException | IOException memoryGone) {
            BufferOwner owner = payload.owner;
            if (owner == null) {
                throw memoryGone;
            }
            memory.set(JAVA_LONG_UNALIGNED, payload.trailer, Frames.DAMAGED);
            payload.owner = null;
            // If it was the socket that failed, and not the arena or its memory, it fails for the padding too.
            taken = write(payload, socket);
            owner.onBufferLost();
            return taken;
        }
        payload.offset += taken;
        payload.bytes -= taken;
        if (payload.bytes == 0) {
            finish(payload);
        }
        return taken;
    }

    private void finish(Payload payload) {
        release(payload);
        payloadsSent++;
    }

    private static void release(Payload payload) {
        payload.source = MemorySegment.NULL;
        payload.owner = null;
    }
}
