package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.wire.ExpectedPayload;
import dev.oriel.wire.Incoming;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The answers that one target owes, in the order in which they come. Their limit bounds what the target must keep. */
final class Replies implements ExpectedPayload.Listener {
    private static final int MAX_COUNT = 2048;
    private static final int MAX_FRAGMENT_BYTES = 256 * 1024;

    private static final class Expected {
        @Nullable
        MemorySegment destination;

        @Nullable
        CompiledType type;

        @Nullable
        Faults faults;

        long position;
        long bytes;
        long fragmentBytes;
    }

    private final ExpectedPayload inlet;
    private final ArrayDeque<Expected> expected = new ArrayDeque<>();
    private final ArrayDeque<Expected> idle = new ArrayDeque<>();
    private long fragmentBytesOwed;
    private long asked;
    private long answered;
    private long lastPayload;
    private boolean abandoned;

    Replies(ExpectedPayload inlet) {
        this.inlet = inlet;
    }

    long asked() {
        return asked;
    }

    long answered() {
        return answered;
    }

    boolean hasRoom() {
        return expected.size() < MAX_COUNT && fragmentBytesOwed < MAX_FRAGMENT_BYTES;
    }

    /** Whether the target may still be reading its window for a get. */
    boolean awaitsPayload() {
        return answered < lastPayload;
    }

    void expect(
            @Nullable MemorySegment destination,
            @Nullable CompiledType type,
            long position,
            long bytes,
            boolean asPayload,
            Faults faults) {
        Expected reply = idle.isEmpty() ? new Expected() : idle.removeLast();
        reply.destination = destination;
        reply.type = type;
        reply.position = position;
        reply.bytes = bytes;
        reply.faults = faults;
        expected.add(reply);
        // A payload stays in the window, but takes up a fragment while it waits.
        reply.fragmentBytes = asPayload ? Span.MAX_BYTES : bytes;
        fragmentBytesOwed += reply.fragmentBytes;
        asked++;
        if (asPayload) {
            lastPayload = asked;
        }
    }

    void onReply(Incoming record) {
        if (abandoned) {
            return;
        }
        record.require(!expected.isEmpty(), "a reply that no one asked for");
        Expected reply = expected.element();
        MemorySegment destination = reply.destination;
        if (record.detail() != Faults.NONE) {
            faultsOf(reply).add(record.detail(), record.first(), record.second());
        } else if (destination != null && (record.flags() & Span.PAYLOAD) != 0) {
            record.require(awaitsPayload() && reply.type == null && destination.isNative(), "an unwanted payload");
            inlet.expectPayload(destination, reply.position, reply.bytes, this);
            return;
        } else if (destination != null) {
            record.require(record.dataBytes() == reply.bytes, "a reply of the wrong size");
            try {
                Packing.unpack(
                        record.buffer(), record.dataOffset(), destination, reply.type, reply.position, reply.bytes);
            } catch (IllegalStateException arenaClosed) {
                faultsOf(reply).onBufferLost();
            }
        }
        finishOldest();
    }

    @Override
    public void onPayload(int rank, boolean intact) {
        Expected reply = expected.element();
        if (!intact) {
            if (Objects.requireNonNull(reply.destination).scope().isAlive()) {
                faultsOf(reply).add(Faults.WITHDRAWN, reply.position, reply.bytes);
            } else {
                faultsOf(reply).onBufferLost();
            }
        }
        finishOldest();
    }

    /** Lets go of all destinations for good. */
    void abandon() {
        abandoned = true;
        inlet.dropPayload(this);
        expected.clear();
        answered = asked;
    }

    boolean isAbandoned() {
        return abandoned;
    }

    private void finishOldest() {
        Expected reply = expected.remove();
        fragmentBytesOwed -= reply.fragmentBytes;
        reply.destination = null;
        reply.type = null;
        reply.faults = null;
        idle.add(reply);
        answered++;
    }

    private static Faults faultsOf(Expected reply) {
        return Objects.requireNonNull(reply.faults);
    }
}
