package dev.oriel.window.path;

import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.Operation;
import dev.oriel.wire.WindowRecords.Reply;
import dev.oriel.wire.ZeroCopyReceive;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The replies that one target owes, in order. Their number and size are limited, to bound its backlog. */
final class Replies implements ZeroCopyReceive.Listener {
    private static final int MAX_COUNT = 2048;
    private static final int MAX_FRAGMENT_BYTES = 256 * 1024;

    private final class Expected {
        MemorySegment destination = MemorySegment.NULL;

        @Nullable
        CompiledType type;

        Faults faults = commonFaults;
        long position;
        long bytes;
        long fragmentBytes;
    }

    private final ZeroCopyReceive zeroCopy;
    private final Faults commonFaults;
    private final ArrayDeque<Expected> expected = new ArrayDeque<>(0);
    private final ArrayDeque<Expected> idle = new ArrayDeque<>(0);
    private long fragmentBytesOwed;
    private long lastZeroCopy;

    long asked;
    long answered;
    boolean abandoned;

    Replies(ZeroCopyReceive zeroCopy, Faults commonFaults) {
        this.zeroCopy = zeroCopy;
        this.commonFaults = commonFaults;
    }

    boolean hasRoom() {
        return expected.size() < MAX_COUNT && fragmentBytesOwed < MAX_FRAGMENT_BYTES;
    }

    /** Whether the target may still be reading its window for a get. */
    boolean awaitsZeroCopy() {
        return answered < lastZeroCopy;
    }

    void expectEmpty() {
        expect(MemorySegment.NULL, null, 0, 0, commonFaults);
    }

    /** Expects a reply whose data belongs at this position of the destination's packed bytes. */
    void expect(MemorySegment destination, @Nullable CompiledType type, long position, long bytes, Faults faults) {
        Expected reply = idle.isEmpty() ? new Expected() : idle.removeLast();
        reply.destination = destination;
        reply.type = type;
        reply.position = position;
        reply.bytes = bytes;
        reply.faults = faults;
        // Zero-copy data stays in the window, but its reply takes a whole fragment of the target's backlog.
        reply.fragmentBytes = lastZeroCopy > asked ? Operation.MAX_BYTES : bytes;
        fragmentBytesOwed += reply.fragmentBytes;
        expected.add(reply);
        asked++;
    }

    void expectZeroCopy(MemorySegment destination, long offset, long bytes, Faults faults) {
        lastZeroCopy = asked + 1;
        expect(destination, null, offset, bytes, faults);
    }

    void onReply(Incoming record) {
        if (abandoned) {
            return;
        }
        record.require(!expected.isEmpty(), "a reply that no one asked for");
        Expected reply = expected.element();
        if (record.is(Reply.IS_ZERO_COPY)) {
            record.require(
                    awaitsZeroCopy() && reply.type == null && reply.destination.isNative(), "unwanted zero-copy data");
            zeroCopy.expect(reply.destination, reply.position, reply.bytes, this);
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
    public void onZeroCopyReceived(int rank, boolean intact) {
        Expected reply = expected.element();
        if (!intact && reply.destination.scope().isAlive() && !Buffers.mapsFile(reply.destination)) {
            reply.faults.add(Fault.WITHDRAWN, reply.position, reply.bytes);
        } else if (!intact) {
            reply.faults.onBufferLost();
        }
        finishOldest();
    }

    /** Drops all expected replies and any later ones, so that no destination is written again. */
    void abandon() {
        abandoned = true;
        zeroCopy.drop(this);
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
