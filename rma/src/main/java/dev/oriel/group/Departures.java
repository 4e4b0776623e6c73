package dev.oriel.group;

import dev.oriel.wire.RecordType;
import java.util.BitSet;

/**
 * Finds out which members have left a context, without a link between every pair.
 *
 * <p>A rank that waits for another asks to be told when that one leaves. The answer follows all that the leaver sent on
 * their link. Separately, reports travel up a {@link SurvivorTree}, and its root announces when all have left. A rank
 * that does not know a context answers that all have left: either it has heard so itself, or it failed to create the
 * context, and then no member has created it.
 */
final class Departures {
    private final Context context;
    private final BitSet left = new BitSet(0);
    private final BitSet watched = new BitSet(0);
    private final BitSet watchers = new BitSet(0);
    private final BitSet subtreesLeft = new BitSet(0);
    private final BitSet asked = new BitSet(0);
    private final BitSet toTell = new BitSet(0);
    private int reportedTo = SurvivorTree.NONE;
    private int firstNotGone;
    private boolean mayBeUnknown;

    Departures(Context context) {
        this.context = context;
    }

    boolean hasLeft(int member) {
        if (!watched.get(member) && member != context.self()) {
            watched.set(member);
            context.newRecord(member, RecordType.NOTIFY_ON_LEAVING).send();
        }
        return left.get(member);
    }

    /** Watches one member at a time, starting with the next, so that ranks do not all connect to the same one. */
    boolean haveAllOthersGone() {
        for (; firstNotGone < context.size() - 1; firstNotGone++) {
            int member = (context.self() + 1 + firstNotGone) % context.size();
            if (!context.isDead(member) && !hasLeft(member)) {
                return false;
            }
        }
        return context.size() > 1;
    }

    void leave() {
        // What this rank still awaits may be its own answer, so it hears of its departure behind that, as others do.
        watchers.set(context.self(), context.handler().isBusy());
        watchers.stream()
                .forEach(member ->
                        context.newRecord(member, RecordType.MEMBER_LEFT).send());
        advance();
    }

    /** From now on, asks the children in the tree to report, since one may have dropped the context or never had it. */
    void askOnLeaving() {
        mayBeUnknown = true;
        advance();
    }

    void onWatch(int member) {
        if (context.isClosed()) {
            context.newRecord(member, RecordType.MEMBER_LEFT).send();
        } else {
            watchers.set(member);
        }
    }

    void onLeft(int member) {
        left.set(member);
        context.handler().onDeparture(member);
    }

    void onSubtreeLeft(int member) {
        subtreesLeft.set(member);
        toTell.set(member);
        advance();
    }

    void onAsked(int member) {
        toTell.set(member);
    }

    void onAllLeft() {
        if (context.isClosed() && !context.isReleased()) {
            toTell.stream()
                    .forEach(member ->
                            context.newRecord(member, RecordType.ALL_LEFT).send());
            context.release();
        }
    }

    void advance() {
        if (!context.isClosed() || context.isReleased()) {
            return;
        }
        SurvivorTree tree = new SurvivorTree(context);
        // The announcement could overtake an answer that this rank still needs.
        boolean complete = !context.handler().isBusy();
        for (int child : tree.children()) {
            complete &= subtreesLeft.get(child);
            if (!subtreesLeft.get(child) && !asked.get(child) && (mayBeUnknown || context.hasDead())) {
                asked.set(child);
                context.newRecord(child, RecordType.REPORT_ON_LEAVING).send();
            }
        }
        if (complete && tree.parent() == SurvivorTree.NONE) {
            onAllLeft();
        } else if (complete && tree.parent() != reportedTo) {
            reportedTo = tree.parent();
            context.newRecord(reportedTo, RecordType.SUBTREE_LEFT).send();
        }
    }
}
