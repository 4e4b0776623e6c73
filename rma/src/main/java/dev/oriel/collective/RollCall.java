package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.RankLeftException;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Opens each collective by comparing the members' calls, and throws on all of them if two differ. */
final class RollCall {
    static final int NO_ROOT = -1;

    private static final int MAX_LISTED_SIZES = 32;

    private final Context context;
    private final CollectiveMessages messages;
    private final SmallAllReduce small;
    private final Combiner combiner;
    private final Dissent dissent;

    /** The call for which other members may be waiting on this one, if there is any. */
    @Nullable
    String underWay;

    RollCall(Context context, CollectiveMessages messages, SmallAllReduce small, Combiner combiner, Dissent dissent) {
        this.context = context;
        this.messages = messages;
        this.small = small;
        this.combiner = combiner;
        this.dissent = dissent;
    }

    void open(String call, int root, long bytes) {
        if (!agree(call, root, bytes, 0, 0)) {
            throw dissent.ofCalls(call, describe(call, root, bytes));
        }
    }

    /** Compares the combiner's operator too, and reduces so many bytes of the small all-reduce's data. */
    void openReduction(String call, int root, long bytes, long carriedBytes) {
        if (!agree(call, root, bytes, combiner.signature(), carriedBytes)) {
            throw dissent.ofCalls(call, describe(call, root, bytes) + ", " + combiner);
        }
    }

    /** For sizes that all members pass alike. */
    void openWithSizes(String call, long[] sizes) {
        long digest = 0;
        for (long bytes : sizes) {
            digest = SmallAllReduce.mix(digest, bytes);
        }
        if (!agree(call, NO_ROOT, 0, digest, 0)) {
            String listed = sizes.length <= MAX_LISTED_SIZES
                    ? Arrays.toString(sizes)
                    : "that add up to " + Arrays.stream(sizes).sum() + " (digest " + Long.toHexString(digest) + ")";
            throw dissent.ofCalls(call, call + " " + listed);
        }
    }

    /**
     * For sizes that two members each pass: the sender adds its {@link #entry}, and the receiver takes it away. Returns
     * whether all of them match.
     */
    boolean openBalanced(String call, int root, long balance) {
        combiner.use(Op.SUM, Element.LONG);
        small.own.set(JAVA_LONG, SmallAllReduce.DATA, balance);
        if (!agree(call, root, 0, 0, Long.BYTES)) {
            throw dissent.ofCalls(call, describe(call, root, 0));
        }
        return small.own.get(JAVA_LONG, SmallAllReduce.DATA) == 0;
    }

    static long entry(int from, int to, long bytes) {
        return SmallAllReduce.mix(SmallAllReduce.mix(SmallAllReduce.mix(0, from), to), bytes);
    }

    private boolean agree(String call, int root, long bytes, long detail, long carriedBytes) {
        context.requireAllAlive(call);
        messages.begin(call);
        long kind = (long) call.hashCode() << Integer.SIZE | Integer.toUnsignedLong(root);
        underWay = call;
        try {
            return small.call(call, SmallAllReduce.mix(SmallAllReduce.mix(kind, bytes), detail), carriedBytes);
        } catch (RankLeftException toldToAll) {
            underWay = null;
            throw toldToAll;
        }
    }

    private static String describe(String call, int root, long bytes) {
        return call + (bytes == 0 ? "" : " of " + bytes + " bytes") + (root == NO_ROOT ? "" : " with root " + root);
    }
}
