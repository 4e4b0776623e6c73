package dev.oriel.window.path.records;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.memory.Buffers;
import dev.oriel.wire.ExpectedPayload;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.Operation;
import dev.oriel.wire.WindowRecords.Reply;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The answers that one target owes, in the order in which they come. Their limit bounds what the target must keep. */
public final class Replies implements ExpectedPayload.Listener {
    private static final int MAX_COUNT = 2048;
    private static final int MAX_FRAGMENT_BYTES = 256 * 1024;

    private static final class Expected {
        MemorySegment destination = MemorySegment.NULL;

        @Nullable
        CompiledType type;

        Faults faults;
        long position;
        long bytes;
        long fragmentBytes;

        Expected(Faults faults) {
            this.faults = faults;
        }
    }

    private final ExpectedPayload payload;
    private final Faults commonFaults;
    private final ArrayDeque<Expected> expected = new ArrayDeque<>(0);
    private final ArrayDeque<Expected> idle = new ArrayDeque<>(0);
    private long fragmentBytesOwed;
    private long lastPayload;

    long asked;
    long answered;
    boolean abandoned;

    Replies(ExpectedPayload payload, Faults commonFaults) {
        this.payload = payload;
        this.commonFaults = commonFaults;
    }

    public boolean areOwed() {
        return answered < asked;
    }

    boolean hasRoom() {
        return expected.size() < MAX_COUNT && fragmentBytesOwed < MAX_FRAGMENT_BYTES;
    }

    /** Whether the target may still be reading its window for a get. */
    boolean awaitsPayload() {
        return answered < lastPayload;
    }

    public void expectEmpty() {
        expect(MemorySegment.NULL, null, 0, 0, commonFaults);
    }

    /** The reply's data goes to a position in a destination. */
    void expect(MemorySegment destination, @Nullable CompiledType type, long position, long bytes, Faults faults) {
        Expected reply = idle.isEmpty() ? new Expected(faults) : idle.removeLast();
        reply.destination = destination;
        reply.type = type;
        reply.position = position;
        reply.bytes = bytes;
        reply.faults = faults;
        // A payload stays in the window, but takes up a fragment while it waits.
        reply.fragmentBytes = lastPayload > asked ? Operation.MAX_BYTES : bytes;
        fragmentBytesOwed += reply.fragmentBytes;
        expected.add(reply);
        asked++;
    }

    void expectPayload(MemorySegment destination, long offset, long bytes, Faults faults) {
        lastPayload = asked + 1;
        expect(destination, null, offset, bytes, faults);
    }

    void onReply(Incoming record) {
        if (abandoned) {
            return;
        }
        record.require(!expected.isEmpty(), "a reply that no one asked for");
        Expected reply = expected.element();
        if (record.is(Reply.AS_PAYLOAD)) {
            record.require(
                    awaitsPayload() && reply.type == null && reply.destination.isNative(), "an unwanted payload");
            payload.expectPayload(reply.destination, reply.position, reply.bytes, this);
            return;
        }
        record.require(record.dataBytes() == reply.bytes, "a reply of the wrong size");
        try {
            Packing.unpack(
                    record.buffer(), record.dataOffset(), reply.destination, reply.type, reply.position, reply.bytes);
        } catch (IllegalStateException | InternalError memoryGone) {
            reply.faults.onBufferLost();
        }
        finishOldest();
    }

    void onFault(Incoming record) {
        if (!abandoned) {
            record.require(!expected.isEmpty(), "a reply that no one asked for");
            expected.element().faults.add(record);
            finishOldest();
        }
    }

    @Override
    public void onPayload(int rank, boolean intact) {
        Expected reply = expected.element();
        if (!intact && reply.destination.scope().isAlive() && !Buffers.mapsFile(reply.destination)) {
            reply.faults.add(Fault.WITHDRAWN, reply.position, reply.bytes);
        } else if (!intact) {
            reply.faults.onBufferLost();
        }
        finishOldest();
    }

    /** Lets go of all destinations for good. */
    public void abandon() {
        abandoned = true;
        payload.dropPayload(this);
        expected.clear();
        answered = asked;
    }

    private void finishOldest() {
        Expected reply = expected.remove();
        fragmentBytesOwed -= reply.fragmentBytes;
        reply.destination = MemorySegment.NULL;
        reply.type = null;
        idle.add(reply);
        answered++;
    }
}
