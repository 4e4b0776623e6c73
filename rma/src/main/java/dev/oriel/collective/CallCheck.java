package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.RankLeftException;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Opens each collective by comparing the members' calls. If two differ, all members learn that, work out together which
 * two they are, and throw the same text.
 */
final class CallCheck {
    static final int NO_ROOT = -1;

    private static final int MAX_LISTED_SIZES = 32;

    private final Context context;
    private final Collectives collectives;
    private final CollectiveMessages messages;
    private final SmallAllReduce small;
    private final Combiner combiner;

    /** The call in which other members may be waiting for this one, or null. */
    @Nullable
    String underWay;

    CallCheck(
            Context context,
            Collectives collectives,
            CollectiveMessages messages,
            SmallAllReduce small,
            Combiner combiner) {
        this.context = context;
        this.collectives = collectives;
        this.messages = messages;
        this.small = small;
        this.combiner = combiner;
    }

    void open(String call, int root, long bytes) {
        begin(call, null);
        compare(call, root, bytes);
    }

    /** As {@link #open}, for a call whose first exchange runs the check. It must change no result before that. */
    void openWithData(String call, int root, long bytes) {
        begin(call, () -> compare(call, root, bytes));
    }

    /** Also compares the operator, and reduces the first {@code carriedBytes} of the small all-reduce's data. */
    void openReduction(String call, int root, long bytes, long carriedBytes) {
        begin(call, null);
        compareReduction(call, root, bytes, carriedBytes);
    }

    void openReductionWithData(String call, int root, long bytes) {
        begin(call, () -> compareReduction(call, root, bytes, 0));
    }

    /** As {@link #openWithData}, and compares a list of sizes that must be the same on all members. */
    void openWithSizes(String call, long[] sizes) {
        long digest = Arrays.stream(sizes).reduce(0, CallCheck::mix);
        begin(call, () -> {
            if (!agree(call, NO_ROOT, 0, digest, 0)) {
                String listed = sizes.length <= MAX_LISTED_SIZES
                        ? Arrays.toString(sizes)
                        : "that add up to " + Arrays.stream(sizes).sum() + " (digest " + Long.toHexString(digest) + ")";
                throw differentCalls(call, call + " " + listed);
            }
        });
    }

    /**
     * Also checks sizes that only a sender and its receiver know, and returns whether all match. The sender adds the
     * {@link #hashOf} each to its balance and the receiver subtracts it, so the balances must sum to 0.
     */
    boolean openBalanced(String call, int root, long balance) {
        begin(call, null);
        combiner.use(Op.SUM, Element.LONG);
        small.own.set(JAVA_LONG, 0, balance);
        if (!agree(call, root, 0, 0, Long.BYTES)) {
            throw differentCalls(call, describe(call, root, 0));
        }
        return small.own.get(JAVA_LONG, 0) == 0;
    }

    static long hashOf(int from, int to, long bytes) {
        return mix(mix(mix(0, from), to), bytes);
    }

    /** All members call this after {@link #openBalanced} has failed, each with a pair of sizes that it knows. */
    RuntimeException differentSizes(String call, int from, long sent, int to, long expected) {
        String finding = firstOf(
                sent == expected
                        ? null
                        : "rank " + from + " sends " + sent + " bytes to rank " + to + ", which expects " + expected);
        return collectives.onAll(new OrielException(
                context.cannot(call) + "the members disagree: " + finding + ". Pass the same size on both"));
    }

    private RuntimeException differentCalls(String call, String own) {
        String first = collectives.broadcast(0, own);
        String other = firstOf(own.equals(first) ? null : "rank " + context.self() + " called " + own);
        return collectives.onAll(new OrielException(context.cannot(call) + "the members disagree: rank 0 called "
                + first + ", and " + other + ". All must make the same collective calls in the same order"));
    }

    /** Gives all members the text of the lowest member that has one. */
    private String firstOf(@Nullable String text) {
        long speaker = collectives.allReduce(text == null ? context.size() - 1 : context.self(), Element.LONG, Op.MIN);
        return collectives.broadcast((int) speaker, text == null ? "another differs" : text);
    }

    private void begin(String call, @Nullable Runnable laterCheck) {
        context.requireAllAlive(call);
        messages.begin(call, laterCheck);
        underWay = call;
    }

    private void compare(String call, int root, long bytes) {
        if (!agree(call, root, bytes, 0, 0)) {
            throw differentCalls(call, describe(call, root, bytes));
        }
    }

    private void compareReduction(String call, int root, long bytes, long carriedBytes) {
        if (!agree(call, root, bytes, combiner.signature(), carriedBytes)) {
            throw differentCalls(call, describe(call, root, bytes) + ", " + combiner);
        }
    }

    private boolean agree(String call, int root, long bytes, long detail, long carriedBytes) {
        long kind = (long) call.hashCode() << Integer.SIZE | Integer.toUnsignedLong(root);
        try {
            return small.run(call, mix(mix(kind, bytes), detail), (int) carriedBytes, combiner);
        } catch (RankLeftException thrownOnAll) {
            underWay = null;
            throw thrownOnAll;
        }
    }

    private static String describe(String call, int root, long bytes) {
        return call + (bytes == 0 ? "" : " of " + bytes + " bytes") + (root == NO_ROOT ? "" : " with root " + root);
    }

    /** Adds a value to a hash, and spreads the bits, so that different calls get different signatures. */
    private static long mix(long hash, long value) {
        long mixed = (hash ^ value) * 0x9E37_79B9_7F4A_7C15L + 1;
        mixed = (mixed ^ mixed >>> 32) * 0xD6E8_FEB8_6659_FD93L;
        return mixed ^ mixed >>> 32;
    }
}
