package dev.oriel.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Events;
import dev.oriel.wire.Farewells;
import dev.oriel.wire.GroupRecords.Death;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Which ranks are dead, for good, and how the notice of it spreads to all. {@link Verdicts} decides who is. */
public final class Membership {
    private static final int MAX_CAUSE_BYTES = 2048;
    private static final String HEARSAY = "another rank found it dead";

    private record Loss(String cause, boolean mustEnd, boolean isHearsay) {}

    private final Engine engine;
    private final Contexts contexts;
    private final LossListener listener;
    private final int self;
    private final Group job;
    private final BitSet dead = new BitSet();
    private final BitSet lost = new BitSet();
    private final Map<Integer, Loss> losses = new TreeMap<>();
    /** Made beforehand, since even a string constant takes heap when it is first used. */
    private final Loss leftWithoutHeap = new Loss("it left the job after an error inside a call", false, false);

    private @Nullable Loss ownLoss;
    private int successor;
    private boolean leaving;
    private boolean allHaveLeft;

    Membership(Contexts contexts, LossListener listener) {
        this.contexts = contexts;
        this.listener = listener;
        engine = contexts.engine();
        self = engine.rank();
        job = Group.ofFirst(engine.topology().size());
        successor = self;
    }

    /** All the job's ranks. Needs no lock. */
    public Group job() {
        return job;
    }

    public boolean isDead(int rank) {
        return dead.get(rank);
    }

    boolean hasEnded(int rank) {
        return listener.hasEnded(rank);
    }

    /** Whether a rank died before all had left. After that, any that finishes looks dead too. */
    public boolean wasLost(int rank) {
        return lost.get(rank);
    }

    public String causeOfDeath(int rank) {
        Loss loss = rank == self ? ownLoss : losses.get(rank);
        return loss != null ? loss.cause() : HEARSAY;
    }

    /** From now on, a rank that vanishes has most likely just finished. */
    public void beginLeaving() {
        leaving = true;
    }

    /** Whether a rank has said that every rank has left the job. */
    public boolean allHaveLeft() {
        return allHaveLeft;
    }

    /** Tells the connected ranks that all have left, so that they do not take our closing links for a death. */
    public void announceJobEnded() {
        allHaveLeft = true;
        for (Channel channel : engine.channels().all()) {
            if (channel.rank() != self) {
                channel.newRecord(RecordType.JOB_ENDED, 0).append();
            }
        }
    }

    void onJobEnded() {
        allHaveLeft = leaving;
    }

    /** Takes a rank for dead whose process has ended, as far as anyone can tell. */
    public void declareEnded(int rank, String cause) {
        declare(rank, new Loss(cause, false, false));
    }

    /** Takes a rank for dead that may still run. It is told so, and ended. */
    void expel(int rank, String cause) {
        declare(rank, new Loss(cause, true, false));
    }

    /** Takes a rank for dead because an agreement says so. The notice with the cause is on its way. */
    public void declareOnHearsay(int rank) {
        declare(rank, new Loss(HEARSAY, false, true));
    }

    /** Makes this rank leave as a dead one. It tells the ranks that it has a link to why, and accuses no one. */
    public void leave(String cause) {
        leave(new Loss(cause, false, false));
    }

    void onDeathNotice(Incoming notice) {
        int rank = notice.getInt(Death.RANK);
        notice.require(rank >= 0 && rank < job.size(), "no such rank");
        String cause = new String(notice.dataArray(), UTF_8);
        if (rank != self) {
            declare(rank, new Loss(cause, notice.is(Death.MUST_END), notice.is(Death.IS_HEARSAY)));
        } else if (!allHaveLeft) {
            leave(new Loss(cause, true, false));
        }
    }

    /** Tells a dead rank so, once, in case it lives. It has a link to this one, or is calling. */
    void tellOfItsDeath(int rank) {
        Loss loss = losses.get(rank);
        Farewells farewells = engine.channels().farewells();
        if (loss != null && !allHaveLeft && !engine.isStopped() && farewells.isOwedTo(rank)) {
            engine.channels().closeWith(rank, noticeTo(rank, rank, loss).toFragment(bytesOf(loss.cause())));
            if (!farewells.trySend(rank)) {
                engine.addTask(() -> farewells.trySend(rank) ? Task.DONE : Task.IDLE);
            }
        }
    }

    /**
     * Visits the members to which a notice is forwarded: the living at doubling distances, which makes it fast, and
     * the nearest on either side. Repeating it to each new successor makes it certain.
     */
    void forEachNeighbour(Group group, int member, IntConsumer rankAction) {
        int previous = livingFrom(group, member, -1, -1);
        int last = member;
        for (int distance = 1; distance < group.size(); distance *= 2) {
            int next = livingFrom(group, member, distance, 1);
            if (next != last && next != member && next != previous) {
                rankAction.accept(group.rankOf(next));
            }
            last = next;
        }
        if (previous != member) {
            rankAction.accept(group.rankOf(previous));
        }
    }

    int livingBefore(int rank) {
        return livingFrom(job, rank, -1, -1);
    }

    /** Links this rank to its living neighbours on the ring. */
    void repairRing() {
        if (livingBefore(self) != self) {
            engine.channels().to(livingBefore(self));
        }
        int newSuccessor = livingFrom(job, self, 1, 1);
        if (newSuccessor != successor) {
            successor = newSuccessor;
            if (successor != self) {
                engine.channels().to(successor);
                losses.forEach((rank, loss) -> noticeTo(successor, rank, loss).send(bytesOf(loss.cause())));
            }
        }
    }

    private void declare(int rank, Loss loss) {
        Loss known = losses.get(rank);
        if (engine.isStopped() || (known != null && (!known.isHearsay() || loss.isHearsay()))) {
            return;
        }
        losses.put(rank, loss);
        dead.set(rank);
        if (!allHaveLeft) {
            lost.set(rank);
        }
        if (known == null) {
            if (engine.channels().isOpen(rank)) {
                tellOfItsDeath(rank);
            }
            engine.channels().close(rank);
        }
        if (!allHaveLeft) {
            forEachNeighbour(job, self, other -> noticeTo(other, rank, loss).send(bytesOf(loss.cause())));
            repairRing();
            // Once this rank is leaving, the job may have ended, and the other be finishing its program in peace.
            if (!loss.isHearsay() && (loss.mustEnd() || !leaving)) {
                report(rank, loss);
            }
        }
        if (known == null) {
            contexts.onDeath(rank);
        }
        engine.wakeSleepers();
    }

    /**
     * A rank stops, and only then is it dead: once the others hear of it, they take over what it held. If stopping
     * throws, the next thread to take the lock tries again.
     */
    private void leave(Loss loss) {
        if (engine.isStopped()) {
            return;
        }
        Loss first = ownLoss != null ? ownLoss : loss;
        ownLoss = first;
        engine.channels().forgetAll();
        contexts.stop();
        try {
            MemorySegment notice = noticeTo(self, self, first).toFragment(bytesOf(first.cause()));
            engine.channels().all().forEach(channel -> engine.channels().sendLast(channel.rank(), notice));
            report(self, first);
        } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
            // The agents close the transports, which tells the others too, but not why.
        }
        engine.halt(first.cause());
    }

    /** As {@link #leave}, with no heap if need be. */
    void leaveAfter(Throwable failure) {
        Loss loss = leftWithoutHeap;
        try {
            loss = new Loss(
                    "it left the job after " + failure + " inside a call, which may have been half done", false, false);
        } catch (OutOfMemoryError | LinkageError e) {
            // The shorter cause will do.
        }
        leave(loss);
    }

    private void report(int rank, Loss loss) {
        listener.onLoss(rank, loss.cause(), loss.mustEnd());
        Events.failure(self, rank, loss.cause());
    }

    private Outgoing noticeTo(int receiver, int rank, Loss loss) {
        return engine.channels()
                .to(receiver)
                .newRecord(RecordType.DEATH, 0)
                .set(Death.RANK, rank)
                .set(Death.MUST_END, loss.mustEnd())
                .set(Death.IS_HEARSAY, loss.isHearsay());
    }

    /** A cause, as a record carries it. */
    static byte[] bytesOf(String text) {
        byte[] cause = text.getBytes(UTF_8);
        return Arrays.copyOf(cause, Math.min(cause.length, MAX_CAUSE_BYTES));
    }

    private int livingFrom(Group group, int member, int distance, int step) {
        int candidate = Math.floorMod(member + distance, group.size());
        while (dead.get(group.rankOf(candidate))) {
            candidate = Math.floorMod(candidate + step, group.size());
        }
        return candidate;
    }
}
