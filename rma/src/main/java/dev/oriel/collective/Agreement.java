package dev.oriel.collective;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.group.Handler;
import dev.oriel.group.SurvivorTree;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.Vote;
import dev.oriel.wire.GroupRecords.VoteWanted;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Early Returning Agreement (Herault, Bouteiller, Bosilca and others, SC 2015). Contributions go up a binary tree that
 * is mended around the dead, and the root's decision comes down. A member returns as soon as it has decided, and
 * remembers the decision for those who ask after a death. No member can be two agreements behind, so one is enough.
 *
 * <p>A member that has left counts as a dead one does, but keeps its place in the tree: when it is asked, it says
 * that it has left.
 */
public final class Agreement implements Handler {
    private static final int NONE = SurvivorTree.NONE;

    /** The contributions to one agreement so far. */
    private static final class Round {
        final BitSet heard = new BitSet();
        final BitSet asked = new BitSet();

        @Nullable
        Ballot merged;

        boolean joined;
        boolean wanted;
        int sentTo = NONE;

        void add(Ballot ballot) {
            merged = merged == null ? ballot : merged.merge(ballot);
        }
    }

    private final Context context;
    private final SurvivorTree tree;
    private long decided;
    private @Nullable Ballot decision;
    private Round current = new Round();

    /** A child that decided first may contribute to the next agreement already. */
    private Round next = new Round();

    public Agreement(Context context) {
        this.context = context;
        tree = new SurvivorTree(context);
    }

    /** Returns what every survivor returns. */
    public Ballot agree(boolean vote, boolean shrinking, String call) {
        context.requireOpen(call);
        long number = decided + 1;
        join(new Ballot(vote, shrinking, context.contexts().newId(), new BitSet(), new BitSet()));
        try (Wait wait = context.await("an agreement", -1)) {
            while (decided < number) {
                wait.pause();
                context.requireOpen(call);
            }
        }
        context.requireOpen(call);
        Ballot outcome = requireNonNull(decision);
        if (outcome.dead().get(context.self())) {
            context.membership().stopSelf("the others have taken it for dead");
            throw context.failed(context.self(), call);
        }
        outcome.dead().stream().map(context.group()::rankOf).forEach(context.membership()::declareOnHearsay);
        return outcome;
    }

    @Override
    public boolean onRecord(int member, RecordType type, Incoming record) {
        boolean isBallot = type == RecordType.BALLOT;
        boolean isDecision = isBallot && record.is(Vote.IS_DECISION);
        long number = record.getLong(isBallot ? Vote.AGREEMENT : VoteWanted.AGREEMENT);
        record.require(number > 0 && number <= decided + 2, "an agreement out of turn");
        Round round = number == decided + 1 ? current : next;
        if (number <= decided) {
            if (isBallot && !isDecision && number == decided) {
                requireNonNull(decision).send(context, member, true, number);
            }
        } else if (isDecision) {
            record.require(round == current, "a decision out of turn");
            decide(Ballot.readFrom(record, context.size()), member);
        } else {
            round.wanted = true;
            if (isBallot) {
                round.add(Ballot.readFrom(record, context.size()));
                round.heard.set(member);
            }
        }
        advance();
        return true;
    }

    @Override
    public void onDeath(int member) {
        // New neighbours may be waiting for what the dead member was to pass on.
        spreadDecision(NONE);
        advance();
    }

    @Override
    public void onDeparture(int member) {
        advance();
    }

    /** Called once the context is closed. */
    @Override
    public void close() {
        advance();
    }

    private void join(Ballot own) {
        current.joined = true;
        current.add(own);
        advance();
    }

    private void advance() {
        Round round = current;
        if (!round.joined) {
            if (round.wanted && context.isClosed()) {
                BitSet self = new BitSet();
                self.set(context.self());
                join(Ballot.ofAbsent(new BitSet(), self));
            }
            return;
        }
        boolean complete = true;
        for (int child : tree.children()) {
            if (!round.heard.get(child)) {
                complete = false;
                if (context.hasLeft(child) && !round.asked.get(child)) {
                    round.asked.set(child);
                    context.newRecord(child, RecordType.BALLOT_WANTED)
                            .set(VoteWanted.AGREEMENT, decided + 1)
                            .send();
                }
            }
        }
        int parent = tree.parent();
        if (complete && (parent == NONE || parent != round.sentTo)) {
            Ballot ballot = requireNonNull(round.merged).merge(Ballot.ofAbsent(context.deadMembers(), new BitSet()));
            round.sentTo = parent;
            if (parent == NONE) {
                decide(ballot, NONE);
                advance();
            } else {
                ballot.send(context, parent, false, decided + 1);
            }
        }
    }

    private void decide(Ballot outcome, int informant) {
        decision = outcome;
        decided++;
        current = next;
        next = new Round();
        spreadDecision(informant);
        context.engine().wakeSleepers();
    }

    private void spreadDecision(int informant) {
        if (decision != null) {
            List<Integer> neighbours = tree.children();
            neighbours.add(tree.parent());
            for (int member : neighbours) {
                if (member != NONE && member != informant) {
                    decision.send(context, member, true, decided);
                }
            }
        }
    }
}
