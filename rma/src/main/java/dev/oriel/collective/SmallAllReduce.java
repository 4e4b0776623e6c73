package dev.oriel.collective;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.RankLeftException;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Opens every collective, with an all-reduce of what each member thinks it is doing. Its steps are the
 * same whatever the call, so members that disagree all find out, and none hangs. It also carries a little data, which
 * makes it the whole of a barrier or of a small reduction.
 */
final class SmallAllReduce {
    static final int MAX_DATA_BYTES = 2048;

    private static final MemoryLayout HEADER =
            MemoryLayout.structLayout(JAVA_LONG.withName("signature"), JAVA_LONG.withName("verdict"));
    private static final long SIGNATURE = HEADER.byteOffset(groupElement("signature"));
    private static final long VERDICT = HEADER.byteOffset(groupElement("verdict"));

    /** Where the data is in {@link #own}. */
    static final long DATA = HEADER.byteSize();

    // Verdicts; the greater prevails. Above these, the member that has left.
    private static final long AGREED = 0;
    private static final long DISAGREED = 1;
    private static final long FIRST_LEFT = 2;

    final MemorySegment own = newBuffer();
    private final MemorySegment other = newBuffer();
    private final Context context;
    private final CollectiveMessages messages;
    private final Combiner combiner;
    private final Schedule.Step[] steps;
    private final SharedCells.@Nullable Cells[] cells;
    private long number;

    SmallAllReduce(Context context, CollectiveMessages messages, Combiner combiner) {
        this.context = context;
        this.messages = messages;
        this.combiner = combiner;
        steps = Schedule.byHosts(context);
        cells = new SharedCells.Cells[steps.length];
    }

    /** Spreads the bits of what it is given, so that different calls get different signatures. */
    static long mix(long hash, long value) {
        long mixed = (hash ^ value) * 0x9E37_79B9_7F4A_7C15L + 1;
        mixed = (mixed ^ mixed >>> 32) * 0xD6E8_FEB8_6659_FD93L;
        return mixed ^ mixed >>> 32;
    }

    /** Reduces the data in {@link #own}, and returns false if the members' signatures differ. */
    boolean call(String call, long signature, long dataBytes) {
        own.set(JAVA_LONG, SIGNATURE, signature);
        own.set(JAVA_LONG, VERDICT, AGREED);
        number++;
        for (int i = 0; i < steps.length; i++) {
            try {
                take(steps[i], cells[i], call, dataBytes);
            } catch (RankLeftException e) {
                // Only its partners wait on the leaver, so they go on and tell the rest.
                worsen(FIRST_LEFT + e.rank());
            }
        }
        long verdict = own.get(JAVA_LONG, VERDICT);
        if (verdict >= FIRST_LEFT) {
            throw context.left((int) (verdict - FIRST_LEFT), call);
        }
        return verdict == AGREED;
    }

    /** How many small all-reduces there have been, which is the same on all members. */
    long number() {
        return number;
    }

    IntStream partners() {
        return Arrays.stream(steps).mapToInt(Schedule.Step::member);
    }

    /** From the next small all-reduce on, these partners are reached through shared cells. */
    void use(Map<Integer, SharedCells.Cells> byMember) {
        Arrays.setAll(cells, step -> byMember.get(steps[step].member()));
    }

    private void take(Schedule.Step step, SharedCells.@Nullable Cells shared, String call, long dataBytes) {
        int member = step.member();
        boolean receives = step.receives();
        boolean sends = step.sends();
        if (shared != null) {
            shared.trade(number, sends ? own : null, receives ? other : null, DATA + dataBytes, call);
        } else if (sends && receives) {
            messages.exchange(member, own, 0, DATA + dataBytes, member, other, 0, other.byteSize());
        } else if (sends) {
            messages.send(member, own, 0, DATA + dataBytes);
        } else {
            messages.receive(member, other, 0, other.byteSize());
        }
        if (!receives) {
            return;
        }
        worsen(other.get(JAVA_LONG, VERDICT));
        worsen(other.get(JAVA_LONG, SIGNATURE) == own.get(JAVA_LONG, SIGNATURE) ? AGREED : DISAGREED);
        if (dataBytes == 0 || own.get(JAVA_LONG, VERDICT) != AGREED) {
            return;
        }
        if (step.action() == Schedule.Action.REPLACE) {
            MemorySegment.copy(other, DATA, own, DATA, dataBytes);
        } else {
            combiner.combine(own, DATA, other, DATA, dataBytes, member < context.self());
        }
    }

    private void worsen(long verdict) {
        own.set(JAVA_LONG, VERDICT, Math.max(verdict, own.get(JAVA_LONG, VERDICT)));
    }

    private static MemorySegment newBuffer() {
        return Arena.ofAuto().allocate(DATA + MAX_DATA_BYTES, 2 * Long.BYTES);
    }
}
