package dev.oriel.check;

import dev.oriel.check.order.Findings;
import dev.oriel.check.order.PostOffice;
import dev.oriel.group.Contexts;
import dev.oriel.group.Membership;
import dev.oriel.progress.Engine;
import java.io.DataInput;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Finds that every rank waits and nothing is on its way. The first rank, while it is stalled, sends a probe round the
 * ring of living ranks each second. A stalled rank adds itself and passes it on, and any other drops it. Laps that come
 * back unchanged show a deadlock.
 *
 * <p>A cycle among some ranks would not be proof: a receive from any source or a lock can be served by a rank outside it.
 * All runs under the engine's lock.
 */
final class Deadlocks {
    private static final long LAP_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int UNCHANGED_LAPS_TO_FAIL = 2;
    private static final int UNCHANGED_LAPS_TO_WARN = 10;

    private final Engine engine;
    private final Membership membership;
    private final PostOffice mailbox;
    private final Findings findings;
    private final Threads activity;
    private long lastProbeNanos;
    private List<Stall> lastLap = List.of();
    private int unchangedLaps;

    Deadlocks(Contexts contexts, PostOffice mailbox, Findings findings) {
        engine = contexts.engine();
        membership = contexts.membership();
        this.mailbox = mailbox;
        this.findings = findings;
        activity = new Threads(contexts);
        lastProbeNanos = engine.scheduler().nanoTime();
        mailbox.subscribe(PostOffice.Subject.PROBE, (sender, in, _) -> onProbe(sender, in));
        mailbox.subscribe(PostOffice.Subject.DEADLOCK, (_, in, _) -> activity.breakWaits(in.readUTF()));
        engine.onTick(this::tick);
    }

    Threads activity() {
        return activity;
    }

    private void tick() {
        long now = engine.scheduler().nanoTime();
        if (now - lastProbeNanos >= LAP_NANOS && livingAfter(engine.topology().size() - 1) == engine.rank()) {
            lastProbeNanos = now;
            passOn(new ArrayList<>());
        }
    }

    private void onProbe(int sender, DataInput in) throws IOException {
        List<Stall> stalls = Stall.readAll(in);
        if (stalls.getFirst().rank() == engine.rank()) {
            onLap(stalls);
        } else if (sender < engine.rank()) {
            passOn(stalls);
        }
    }

    private void passOn(List<Stall> stalls) {
        activity.stall(mailbox.programRecordsTaken()).ifPresent(own -> {
            stalls.add(own);
            mailbox.send(livingAfter(engine.rank()), PostOffice.Subject.PROBE, out -> Stall.writeAll(out, stalls));
        });
    }

    private void onLap(List<Stall> stalls) {
        unchangedLaps = stalls.equals(lastLap) ? unchangedLaps + 1 : 0;
        lastLap = stalls;
        if (!stalls.stream().allMatch(Stall::certain)) {
            if (unchangedLaps == UNCHANGED_LAPS_TO_WARN) {
                engine.log(
                        Level.WARNING,
                        "suspects, unless another thread is still at work, " + new WaitGraph(stalls).describe());
            }
        } else if (unchangedLaps == UNCHANGED_LAPS_TO_FAIL) {
            String deadlock = new WaitGraph(stalls).describe();
            findings.report(deadlock, () -> deadlock);
            for (Stall stall : stalls) {
                mailbox.send(
                        stall.rank(), PostOffice.Subject.DEADLOCK, out -> out.writeUTF("--check found " + deadlock));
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
