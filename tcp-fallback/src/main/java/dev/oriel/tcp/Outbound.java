package dev.oriel.tcp;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What one link has yet to write: frames in a buffer, and the zero-copy data that belongs between them. */
final class Outbound {
    private static final int CAPACITY = 4 * Frames.MAX_BYTES;
    private static final int MAX_SENDS = 16;
    private static final MemorySegment PADDING = Arena.global().allocate(4096);

    private static final class ZeroCopySend {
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
    private final ZeroCopySend[] sends = new ZeroCopySend[MAX_SENDS];
    private long sendsStarted;
    private long sendsCompleted;
    private int written;
    private int end;
    private boolean isStreaming;

    Outbound(Arena arena, Views views) {
        this.views = views;
        memory = Segments.unscoped(arena.allocate(CAPACITY, Long.BYTES));
        buffer = memory.asByteBuffer();
        Arrays.setAll(sends, _ -> new ZeroCopySend());
    }

    long tryClaim() {
        if (isEmpty()) {
            written = 0;
            end = 0;
        }
        return hasRoom() ? end + Frames.HEADER_BYTES : Link.FULL;
    }

    boolean hasRoom() {
        return end + Frames.MAX_BYTES <= CAPACITY && sendsStarted - sendsCompleted < MAX_SENDS;
    }

    void add(int fragmentBytes, int zeroCopyBytes) {
        memory.set(JAVA_INT_UNALIGNED, end + Frames.FRAGMENT_SIZE, fragmentBytes);
        memory.set(JAVA_INT_UNALIGNED, end + Frames.ZERO_COPY_SIZE, zeroCopyBytes);
        end += Frames.HEADER_BYTES + fragmentBytes;
    }

    long add(int fragmentBytes, MemorySegment source, long offset, long bytes, BufferOwner owner) {
        add(fragmentBytes, Math.toIntExact(bytes));
        ZeroCopySend send = sends[(int) (sendsStarted % MAX_SENDS)];
        send.source = source;
        send.offset = offset;
        send.bytes = bytes;
        send.owner = owner;
        send.trailer = end;
        memory.set(JAVA_LONG_UNALIGNED, end, Frames.INTACT);
        end += Frames.TRAILER_BYTES;
        return ++sendsStarted;
    }

    long zeroCopySendsCompleted() {
        return sendsCompleted;
    }

    boolean isEmpty() {
        return written == end;
    }

    /** Whether the socket has just taken a whole call of zero-copy data, and more is left. */
    boolean isStreaming() {
        return isStreaming && !isEmpty();
    }

    /** Writes until the socket is full or has had one call of zero-copy data, and returns whether it took anything. */
    boolean writeTo(WritableByteChannel socket) throws IOException {
        boolean progress = false;
        isStreaming = false;
        while (!isEmpty()) {
            ZeroCopySend send = sendsCompleted < sendsStarted ? sends[(int) (sendsCompleted % MAX_SENDS)] : null;
            int limit = send == null ? end : send.trailer;
            int taken;
            boolean stops;
            if (send == null || written < limit) {
                taken = socket.write(buffer.limit(limit).position(written));
                written += taken;
                stops = written < limit;
            } else {
                taken = write(send, socket);
                stops = send.bytes > 0;
                isStreaming = stops && taken == Views.CALL_BYTES;
            }
            progress |= taken > 0;
            if (stops) {
                break;
            }
        }
        return progress;
    }

    /** Drops everything, for a socket that can take no more. A claim stays where it is. */
    void discard() {
        while (sendsCompleted < sendsStarted) {
            finish(sends[(int) (sendsCompleted % MAX_SENDS)]);
        }
        written = end;
    }

    /** Nothing may follow zero-copy data that is cut, since a later record could say that it has arrived. */
    void cancelZeroCopySends() {
        if (sendsCompleted < sendsStarted) {
            ZeroCopySend first = sends[(int) (sendsCompleted % MAX_SENDS)];
            Arrays.stream(sends).forEach(Outbound::release);
            memory.set(JAVA_LONG_UNALIGNED, first.trailer, Frames.DAMAGED);
            sendsStarted = sendsCompleted + 1;
            end = first.trailer + Frames.TRAILER_BYTES;
        }
    }

    private int write(ZeroCopySend send, WritableByteChannel socket) throws IOException {
        int taken;
        try {
            taken = socket.write(
                    send.owner == null
                            ? views.of(PADDING, 0, send.bytes)
                            : views.of(send.source, send.offset, send.bytes));
        } catch (IllegalStateException | IOException memoryGone) {
            BufferOwner owner = send.owner;
            if (owner == null) {
                throw memoryGone;
            }
            memory.set(JAVA_LONG_UNALIGNED, send.trailer, Frames.DAMAGED);
            send.owner = null;
            // If it was the socket that failed, and not the arena or its memory, it fails for the padding too.
            taken = write(send, socket);
            owner.onBufferLost();
            return taken;
        }
        send.offset += taken;
        send.bytes -= taken;
        if (send.bytes == 0) {
            finish(send);
        }
        return taken;
    }

    private void finish(ZeroCopySend send) {
        release(send);
        sendsCompleted++;
    }

    private static void release(ZeroCopySend send) {
        send.source = MemorySegment.NULL;
        send.owner = null;
    }
}
