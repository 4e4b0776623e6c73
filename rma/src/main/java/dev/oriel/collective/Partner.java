package dev.oriel.collective;

import static dev.oriel.ffm.jdk.Buffers.asNative;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Context;
import dev.oriel.wire.Channel;
import dev.oriel.wire.GroupRecords.BarrierStep;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * A member with which this one exchanges the steps of a {@link SmallAllReduce}. A step is stored in a slot in its
 * receiver's memory: by the sender if it has mapped the slot, and otherwise by the receiver, from a record. Partners
 * hear from each other in every call, so neither gets two calls ahead, and two slots used in turn are enough.
 */
final class Partner {
    private static final MemoryLayout HEADER = MemoryLayout.structLayout(
            JAVA_LONG.withName("number"), JAVA_LONG.withName("signature"), JAVA_LONG.withName("outcome"));
    private static final long SIGNATURE = HEADER.byteOffset(groupElement("signature"));
    private static final long OUTCOME = HEADER.byteOffset(groupElement("outcome"));
    private static final long DATA = HEADER.byteSize();
    private static final VarHandle NUMBER = JAVA_LONG.varHandle();

    final int member;

    /** The slots in which this member receives. */
    MemorySegment in;

    /** The slots in which the partner receives, once they are mapped. */
    @Nullable
    MemorySegment out;

    private final Context context;
    private final long slotBytes;

    Partner(Context context, int member, int maxDataBytes) {
        this.context = context;
        this.member = member;
        // Processors fetch cache lines in pairs.
        slotBytes = BitUtil.align(DATA + maxDataBytes, 2 * BitUtil.CACHE_LINE_LENGTH);
        in = Arena.ofAuto().allocate(2 * slotBytes, Long.BYTES);
    }

    void send(long number, long signature, int outcome, MemorySegment data, int bytes) {
        Channel channel = context.channelTo(member);
        if (out != null) {
            store(out, number, signature, outcome, data, 0, bytes);
            channel.nudge();
            return;
        }
        long at = channel.newRecord(RecordType.BARRIER_STEP, context.id())
                .set(BarrierStep.NUMBER, number)
                .set(BarrierStep.SIGNATURE, signature)
                .set(BarrierStep.OUTCOME, outcome)
                .begin(bytes);
        Buffers.copy(data, 0, channel.buffer(), at, bytes);
        channel.commitAndPush();
    }

    void onStep(Incoming step, int outcome) {
        step.require(step.dataBytes() <= slotBytes - DATA, "a step that is too large");
        long number = step.getLong(BarrierStep.NUMBER);
        long signature = step.getLong(BarrierStep.SIGNATURE);
        store(in, number, signature, outcome, step.buffer(), step.dataOffset(), step.dataBytes());
    }

    boolean hasSent(long number) {
        return (long) NUMBER.getAcquire(asNative(in), slotOf(number)) == number;
    }

    long signatureOf(long number) {
        return asNative(in).get(JAVA_LONG, slotOf(number) + SIGNATURE);
    }

    int outcomeOf(long number) {
        return (int) asNative(in).get(JAVA_LONG, slotOf(number) + OUTCOME);
    }

    void copyDataOf(long number, MemorySegment destination, int bytes) {
        Buffers.copy(in, slotOf(number) + DATA, destination, 0, bytes);
    }

    private void store(
            MemorySegment slots, long number, long signature, int outcome, MemorySegment data, long at, int bytes) {
        long slot = slotOf(number);
        asNative(slots).set(JAVA_LONG, slot + SIGNATURE, signature);
        asNative(slots).set(JAVA_LONG, slot + OUTCOME, outcome);
        Buffers.copy(data, at, slots, slot + DATA, bytes);
        // Release: whoever sees the number also sees the rest.
        NUMBER.setRelease(asNative(slots), slot, number);
    }

    private long slotOf(long number) {
        return (number & 1) * slotBytes;
    }
}
