package dev.oriel.check;

import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.failure.Membership;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import java.io.DataInput;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Finds that every rank waits and no message is in flight. While the lowest living rank is blocked, it sends a token
 * around the ring of living ranks each second. A blocked rank adds its state to the token and forwards it; any other
 * rank drops it. If the token comes back unchanged several rounds in a row, the job is deadlocked.
 *
 * <p>A cycle among some of the ranks would be no proof, since a rank outside it can still satisfy a receive from any
 * source, or release a lock. All of this class runs under the engine's lock.
 */
final class DeadlockDetector {
    private static final long ROUND_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int UNCHANGED_ROUNDS_TO_FAIL = 2;
    private static final int UNCHANGED_ROUNDS_TO_WARN = 10;

    private final Engine engine;
    private final Membership membership;
    private final ControlMessages control;
    private final Findings findings;
    private final ThreadActivity activity;
    private long lastTokenNanos;
    private List<BlockedRank> lastRound = List.of();
    private int unchangedRounds;

    DeadlockDetector(Contexts contexts, ControlMessages control, Findings findings) {
        engine = contexts.engine();
        membership = contexts.membership();
        this.control = control;
        this.findings = findings;
        activity = new ThreadActivity(contexts);
        lastTokenNanos = engine.scheduler().nanoTime();
        control.subscribe(ControlMessages.Subject.TOKEN, (sender, in, _) -> onToken(sender, in));
        control.subscribe(ControlMessages.Subject.DEADLOCK, (_, in, _) -> activity.breakWaits(in.readUTF()));
        engine.onTick(this::tick);
    }

    ThreadActivity activity() {
        return activity;
    }

    private void tick() {
        long now = engine.scheduler().nanoTime();
        if (now - lastTokenNanos >= ROUND_NANOS && livingAfter(engine.topology().size() - 1) == engine.rank()) {
            lastTokenNanos = now;
            forward(new ArrayList<>());
        }
    }

    private void onToken(int sender, DataInput in) throws IOException {
        List<BlockedRank> blockedRanks = BlockedRank.readAll(in);
        if (blockedRanks.getFirst().rank() == engine.rank()) {
            onRoundComplete(blockedRanks);
        } else if (sender < engine.rank()) {
            forward(blockedRanks);
        }
    }

    private void forward(List<BlockedRank> blockedRanks) {
        activity.blocked(control.programRecordsTaken()).ifPresent(own -> {
            blockedRanks.add(own);
            control.send(
                    livingAfter(engine.rank()),
                    ControlMessages.Subject.TOKEN,
                    out -> BlockedRank.writeAll(out, blockedRanks));
        });
    }

    private void onRoundComplete(List<BlockedRank> blockedRanks) {
        unchangedRounds = blockedRanks.equals(lastRound) ? unchangedRounds + 1 : 0;
        lastRound = blockedRanks;
        if (!blockedRanks.stream().allMatch(BlockedRank::certain)) {
            if (unchangedRounds == UNCHANGED_ROUNDS_TO_WARN) {
                engine.log(
                        Level.WARNING,
                        "suspects, unless another thread is still at work, " + new WaitGraph(blockedRanks).describe());
            }
        } else if (unchangedRounds == UNCHANGED_ROUNDS_TO_FAIL) {
            String deadlock = new WaitGraph(blockedRanks).describe();
            findings.report(deadlock, () -> deadlock);
            for (BlockedRank blocked : blockedRanks) {
                control.send(
                        blocked.rank(),
                        ControlMessages.Subject.DEADLOCK,
                        out -> out.writeUTF("--check found " + deadlock));
            }
        }
    }

    private int livingAfter(int rank) {
        int next = rank;
        do {
            next = (next + 1) % engine.topology().size();
        } while (membership.isDead(next));
        return next;
    }
}
