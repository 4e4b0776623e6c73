package dev.oriel.failure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Group;
import dev.oriel.wire.GroupRecords.Death;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.LingeringLinks;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Knows which ranks are dead, and spreads the notice of each death. A death is final. {@link Verdicts} decides it. */
public final class Membership {
    private static final int MAX_CAUSE_BYTES = 2048;
    private static final String UNKNOWN_CAUSE = "another rank found it dead";
    private static final Fate[] FATES = Fate.values();

    /** The windows and communicators of this rank. */
    public interface Listener {
        void onDeath(int rank);

        /** This rank stops, and must lose access to others' memory. There may be no heap, and the call may repeat. */
        void onStop();
    }

    /** In which way a rank is dead. */
    private enum Fate {
        /** Its process has ended, or it has stopped by itself. */
        ENDED,
        /** It was declared dead, and may still run. So it is told, and its process is ended. */
        EXPELLED,
        /** An agreement has listed it as dead. The notice with the cause is on its way, and will replace this. */
        HEARSAY
    }

    private record Loss(Fate fate, String cause) {}

    private final Engine engine;
    private final Listener contexts;
    private final LossListener listener;
    private final int self;
    private final Group job;
    private final BitSet dead = new BitSet();
    private final BitSet lost = new BitSet();
    private final Map<Integer, Loss> losses = new TreeMap<>();
    /** Made beforehand, since even a string constant takes heap when it is first used. */
    private final Loss stoppedWithoutHeap = new Loss(Fate.ENDED, "it stopped after an error inside a call");

    private @Nullable Loss ownLoss;
    private int successor;
    private boolean finishing;
    private boolean jobEnded;

    public Membership(Engine engine, Listener contexts, LossListener listener) {
        this.contexts = contexts;
        this.listener = listener;
        this.engine = engine;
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

    public boolean hasEnded(int rank) {
        return listener.hasEnded(rank);
    }

    /** Whether a rank died before the job had ended. After that, a rank that exits normally looks dead too. */
    public boolean wasLost(int rank) {
        return lost.get(rank);
    }

    public String causeOfDeath(int rank) {
        Loss loss = rank == self ? ownLoss : losses.get(rank);
        return loss != null ? loss.cause() : UNKNOWN_CAUSE;
    }

    /** This rank's program has finished. From now on, another rank that vanishes has most likely just exited. */
    public void noteFinished() {
        finishing = true;
    }

    /** Whether every rank's program is known to have finished. */
    public boolean hasJobEnded() {
        return jobEnded;
    }

    /** Tells the connected ranks that the job has ended, so that they do not take closing links for a death. */
    public void announceJobEnded() {
        jobEnded = true;
        for (Channel channel : engine.channels().all()) {
            if (channel.rank() != self) {
                channel.newRecord(RecordType.JOB_ENDED, 0).append();
            }
        }
    }

    void onJobEnded() {
        jobEnded = finishing;
    }

    /** Declares a rank dead whose process has ended, as far as anyone can tell. */
    public void declareEnded(int rank, String cause) {
        declare(rank, new Loss(Fate.ENDED, cause));
    }

    /** Declares a rank dead that may still run. It is told so, and its process is ended. */
    void expel(int rank, String cause) {
        declare(rank, new Loss(Fate.EXPELLED, cause));
    }

    /** Declares a rank dead because an agreement says so. The notice with the cause is on its way. */
    public void declareOnHearsay(int rank) {
        declare(rank, new Loss(Fate.HEARSAY, UNKNOWN_CAUSE));
    }

    /** Stops this rank, which is then dead. It sends the cause on each of its links, and accuses no one. */
    public void stopSelf(String cause) {
        stopSelf(new Loss(Fate.ENDED, cause));
    }

    void onDeathNotice(Incoming notice) {
        int rank = notice.getInt(Death.RANK);
        notice.require(rank >= 0 && rank < job.size(), "no such rank");
        String cause = new String(notice.dataArray(), UTF_8);
        if (rank != self) {
            declare(rank, new Loss(notice.getEnum(Death.FATE, FATES), cause));
        } else if (!jobEnded) {
            stopSelf(new Loss(Fate.EXPELLED, cause));
        }
    }

    /** Tells a rank, once, that it is dead. It may still run, since it has a link here or has just sent something. */
    public void tellOfItsDeath(int rank) {
        Loss loss = losses.get(rank);
        LingeringLinks lingering = engine.channels().lingering();
        if (loss != null && !jobEnded && !engine.isHalted() && lingering.isOwedTo(rank)) {
            engine.channels().closeWith(rank, noticeTo(rank, rank, loss).toFragment(bytesOf(loss.cause())));
            if (!lingering.trySend(rank)) {
                engine.addTask(() -> lingering.trySend(rank) ? Task.DONE : Task.IDLE);
            }
        }
    }

    /**
     * Visits the members to which a notice is forwarded. Those at distances 1, 2, 4 and so on make it spread fast. The
     * nearest on either side make it certain to arrive, since it is repeated to each new successor.
     */
    public void forEachNeighbour(Group group, int member, IntConsumer rankAction) {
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
        if (engine.isHalted() || (known != null && (known.fate() != Fate.HEARSAY || loss.fate() == Fate.HEARSAY))) {
            return;
        }
        losses.put(rank, loss);
        dead.set(rank);
        if (!jobEnded) {
            lost.set(rank);
        }
        if (known == null) {
            if (engine.channels().isOpen(rank)) {
                tellOfItsDeath(rank);
            }
            engine.channels().close(rank);
        }
        if (!jobEnded) {
            forEachNeighbour(job, self, other -> noticeTo(other, rank, loss).send(bytesOf(loss.cause())));
            repairRing();
            // Once this rank has finished, the job may have ended, and the other rank may just have exited.
            if (loss.fate() == Fate.EXPELLED || (loss.fate() == Fate.ENDED && !finishing)) {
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
    private void stopSelf(Loss loss) {
        if (engine.isHalted()) {
            return;
        }
        Loss first = ownLoss != null ? ownLoss : loss;
        ownLoss = first;
        engine.channels().forgetAll();
        contexts.onStop();
        try {
            MemorySegment notice = noticeTo(self, self, first).toFragment(bytesOf(first.cause()));
            engine.channels().all().forEach(channel -> engine.channels().sendLast(channel.rank(), notice));
            report(self, first);
        } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
            // The others still learn of the death when the agents close the transports, only without its cause.
        }
        engine.halt(first.cause());
    }

    /** Stops this rank after an error inside a call. This works even if the heap is full. */
    public void stopAfter(Throwable failure) {
        Loss loss = stoppedWithoutHeap;
        try {
            loss = new Loss(
                    Fate.ENDED, "it stopped after " + failure + " inside a call, which may have been half done");
        } catch (OutOfMemoryError | LinkageError e) {
            // The shorter cause will do.
        }
        stopSelf(loss);
    }

    private void report(int rank, Loss loss) {
        listener.onLoss(rank, loss.cause(), loss.fate() == Fate.EXPELLED);
        engine.channels().events.onDeath(rank, loss.cause());
    }

    private Outgoing noticeTo(int receiver, int rank, Loss loss) {
        return engine.channels()
                .to(receiver)
                .newRecord(RecordType.DEATH, 0)
                .set(Death.RANK, rank)
                .set(Death.FATE, loss.fate());
    }

    /** A cause, as a record carries it. */
    public static byte[] bytesOf(String text) {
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
