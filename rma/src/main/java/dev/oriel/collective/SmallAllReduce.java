package dev.oriel.collective;

import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.linux.Mappings;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.SharedMemory.Handle;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.BarrierSlots;
import dev.oriel.wire.GroupRecords.BarrierStep;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The barrier beneath every collective and every fence. It is an all-reduce of a signature, a hash of the call that
 * each member is making. Its steps are the same for every call, so members that disagree all find out, and none hangs.
 * It can also reduce a little data, so a small reduction needs nothing else.
 */
public final class SmallAllReduce {
    static final int MAX_DATA_BYTES = 2048;

    /** Earlier steps are records, since shared memory costs a descriptor and time that a few calls do not repay. */
    private static final int CALLS_BEFORE_SHARING = 8;

    // The outcomes of a call, of which the greatest prevails. FIRST_LEFT + n says that member n has left.
    private static final int AGREED = 0;
    private static final int DISAGREED = 1;
    private static final int FIRST_LEFT = 2;

    /** Holds this member's data before a call, and the result after it. */
    final MemorySegment own;

    private final MemorySegment other;
    private final Context context;
    private final Schedule.Step[] steps;
    private final Partner[] partnerByStep;
    private final Int2ObjectHashMap<Partner> partners = new Int2ObjectHashMap<>();
    private final Mappings mappings = new Mappings();
    private long number;

    SmallAllReduce(Context context, Schedule.Step[] steps, int maxDataBytes) {
        this.context = context;
        this.steps = steps;
        own = Arena.ofAuto().allocate(maxDataBytes, 2 * Long.BYTES);
        other = Arena.ofAuto().allocate(maxDataBytes, 2 * Long.BYTES);
        partnerByStep = Arrays.stream(steps)
                .map(step ->
                        partners.computeIfAbsent(step.member(), member -> new Partner(context, member, maxDataBytes)))
                .toArray(Partner[]::new);
    }

    /** Makes one that reduces no data, for the fences of a window. */
    public static SmallAllReduce newBarrier(Context context) {
        return new SmallAllReduce(context, Schedule.ofBarrier(context), 0);
    }

    /** Returns once all members have called it. */
    public void meet(String call) {
        context.requireAllAlive(call);
        var _ = run(call, 0, 0, null);
    }

    /** Reduces the first bytes of {@link #own}, and returns false if the members' signatures differ. */
    boolean run(String call, long signature, int bytes, @Nullable Combiner combiner) {
        if (++number == CALLS_BEFORE_SHARING) {
            shareSlots(call);
        }
        int outcome = AGREED;
        for (int i = 0; i < steps.length; i++) {
            Partner partner = partnerByStep[i];
            context.requireOpen(call);
            if (steps[i].sends()) {
                partner.send(number, signature, outcome, own, bytes);
            }
            if (!steps[i].receives()) {
                continue;
            }
            if (!partner.hasSent(number) && !await(partner, call)) {
                // Only the partners of a member see that it has left, so they go on, and their outcome tells the rest.
                outcome = Math.max(outcome, FIRST_LEFT + partner.member);
                continue;
            }
            outcome = Math.max(outcome, partner.outcomeOf(number));
            outcome = Math.max(outcome, partner.signatureOf(number) == signature ? AGREED : DISAGREED);
            if (bytes > 0 && outcome == AGREED && steps[i].action() == Schedule.Action.REPLACE) {
                partner.copyDataOf(number, own, bytes);
            } else if (bytes > 0 && outcome == AGREED) {
                partner.copyDataOf(number, other, bytes);
                requireNonNull(combiner).combine(own, other, 0, bytes, partner.member < context.self());
            }
        }
        if (outcome >= FIRST_LEFT) {
            throw context.left(outcome - FIRST_LEFT, call);
        }
        return outcome == AGREED;
    }

    public void onRecord(int member, RecordType type, Incoming record) {
        record.require(partners.containsKey(member), "a step from a member that is no partner");
        Partner partner = requireNonNull(partners.get(member));
        if (type == RecordType.BARRIER_STEP) {
            int outcome = record.getInt(BarrierStep.OUTCOME);
            record.require(outcome >= AGREED && outcome < FIRST_LEFT + context.size(), "an unknown outcome");
            partner.onStep(record, outcome);
            return;
        }
        record.require(partner.out == null && record.dataBytes() == Handle.BYTES, "unexpected slots of a barrier");
        Handle handle = Handle.readFrom(ByteBuffer.wrap(record.dataArray()));
        long offset = record.getLong(BarrierSlots.OFFSET);
        long bytes = partner.in.byteSize();
        record.require(offset >= 0 && offset % bytes == 0 && offset <= handle.bytes() - bytes, "misplaced slots");
        // If the slots cannot be mapped, as when no descriptor is free, this member goes on sending records.
        SharedMemory theirs = SharedMemory.tryOpen(handle);
        if (theirs != null) {
            partner.out = mappings.add(theirs).asSlice(offset, bytes);
        }
    }

    /** Called once all members have left. */
    public void release() {
        mappings.close();
    }

    /** Returns false if the partner has left instead. */
    private boolean await(Partner partner, String call) {
        try (Wait wait = context.await(call, partner.member)) {
            while (!context.hasLeft(partner.member)) {
                wait.pause();
                context.requireAllAlive(call);
                if (partner.hasSent(number)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** Moves the slots for partners on this host to shared memory, and tells them where. If it cannot, they stay. */
    private void shareSlots(String call) {
        List<Partner> near = partners.values().stream()
                .filter(partner -> context.sharesMemoryWith(partner.member))
                .toList();
        long bytes = near.stream().mapToLong(partner -> partner.in.byteSize()).sum();
        SharedMemory memory =
                bytes == 0 ? null : context.engine().callUnlocked(() -> SharedMemory.tryCreate("barrier", bytes));
        MemorySegment slots = memory == null ? MemorySegment.NULL : mappings.add(memory);
        // The lock was released, so the context may have been closed or revoked meanwhile.
        context.requireAllAlive(call);
        if (memory == null) {
            return;
        }
        long offset = 0;
        for (Partner partner : near) {
            partner.in = slots.asSlice(offset, partner.in.byteSize()).copyFrom(partner.in);
            context.newRecord(partner.member, RecordType.BARRIER_SLOTS)
                    .set(BarrierSlots.OFFSET, offset)
                    .send(memory.handle().toBytes());
            offset += partner.in.byteSize();
        }
    }
}
