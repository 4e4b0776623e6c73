package dev.oriel.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Events;
import dev.oriel.wire.GroupRecords.Death;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;

/**
 * Which ranks are dead. A broken link or a silent predecessor on the ring of heartbeats makes a rank so, for good, and
 * the notice spreads to all.
 */
public final class Membership {
    private static final long LONGEST_HEARTBEAT_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_CAUSE_BYTES = 2048;

    private record Loss(String cause, boolean silent) {}

    private final Engine engine;
    private final int self;
    private final long tickNanos;
    private final Group job;
    private final Optional<Duration> failureTimeout;
    private final IntConsumer processEnder;
    private final IntConsumer onDeath;
    private final BitSet dead = new BitSet();
    private final Map<Integer, Loss> deaths = new TreeMap<>();
    private int predecessor;
    private int successor;
    private long lastTickNanos;
    private long silentNanos;
    private long sinceHeartbeatNanos;
    private boolean leaving;
    private boolean allHaveLeft;

    Membership(Engine engine, Optional<Duration> failureTimeout, IntConsumer processEnder, IntConsumer onDeath) {
        this.onDeath = onDeath;
        this.engine = engine;
        this.failureTimeout = failureTimeout;
        this.processEnder = processEnder;
        self = engine.rank();
        tickNanos = engine.tickNanos();
        job = Group.ofFirst(engine.topology().size());
        predecessor = self;
        successor = self;
    }

    /** All the job's ranks. Needs no lock. */
    public Group job() {
        return job;
    }

    public boolean isDead(int rank) {
        return dead.get(rank);
    }

    public String causeOfDeath(int rank) {
        Loss death = deaths.get(rank);
        return death == null ? "another rank found it dead" : death.cause();
    }

    public void declareDead(int rank, String cause) {
        declareDead(rank, new Loss(cause, false));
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

    void onDeathNotice(Incoming notice) {
        int rank = notice.getInt(Death.RANK);
        notice.require(rank >= 0 && rank < job.size(), "no such rank");
        if (rank != self) {
            declareDead(rank, new Loss(new String(notice.dataArray(), UTF_8), notice.is(Death.WAS_SILENT)));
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

    void repairRing() {
        int newPredecessor = livingFrom(job, self, -1, -1);
        if (newPredecessor != predecessor) {
            predecessor = newPredecessor;
            silentNanos = 0;
            lastTickNanos = engine.scheduler().nanoTime();
            engine.channels().to(predecessor);
        }
        int newSuccessor = livingFrom(job, self, 1, 1);
        if (newSuccessor != successor) {
            successor = newSuccessor;
            if (successor != self) {
                engine.channels().to(successor);
                deaths.forEach((rank, death) -> announce(successor, rank, death));
            }
        }
    }

    void tick() {
        long now = engine.scheduler().nanoTime();
        // A longer gap was this rank's own pause, which is not held against its predecessor.
        long elapsedNanos = Math.min(now - lastTickNanos, 2 * tickNanos);
        sinceHeartbeatNanos += now - lastTickNanos;
        lastTickNanos = now;
        if (failureTimeout.isEmpty() || successor == self || allHaveLeft) {
            return;
        }
        long timeoutNanos = TimeUnit.NANOSECONDS.convert(failureTimeout.get());
        Channel next = engine.channels().to(successor);
        long gapNanos = Math.min(timeoutNanos / 20, LONGEST_HEARTBEAT_GAP_NANOS);
        if (sinceHeartbeatNanos >= gapNanos && !next.isBackedUp()) {
            sinceHeartbeatNanos = 0;
            next.newRecord(RecordType.HEARTBEAT, 0).append();
        }
        Channel watched = engine.channels().to(predecessor);
        silentNanos = watched.heard ? 0 : silentNanos + elapsedNanos;
        watched.heard = false;
        // The silence may have begun a whole gap after the last heartbeat.
        if (silentNanos - gapNanos - tickNanos > timeoutNanos) {
            String cause = "it was silent for " + failureTimeout.get().toMillis()
                    + " ms; if it was only slow, raise ORIEL_FAILURE_TIMEOUT";
            declareDead(predecessor, new Loss(cause, true));
        }
    }

    private void declareDead(int rank, Loss death) {
        if (dead.get(rank)) {
            return;
        }
        dead.set(rank);
        deaths.put(rank, death);
        engine.channels().close(rank);
        if (!allHaveLeft) {
            Events.failure(self, rank, death.cause());
            engine.log(Level.DEBUG, "takes rank " + rank + " for dead: " + death.cause());
            // It could still write to our mappings. But once we are leaving, it may be finishing its program in peace.
            if (death.silent() || !leaving) {
                processEnder.accept(rank);
            }
            forEachNeighbour(job, self, neighbour -> announce(neighbour, rank, death));
            repairRing();
        }
        onDeath.accept(rank);
        engine.wakeSleepers();
    }

    private void announce(int listener, int rank, Loss death) {
        byte[] cause = death.cause().getBytes(UTF_8);
        engine.channels()
                .to(listener)
                .newRecord(RecordType.DEATH, 0)
                .set(Death.RANK, rank)
                .set(Death.WAS_SILENT, death.silent())
                .send(Arrays.copyOf(cause, Math.min(cause.length, MAX_CAUSE_BYTES)));
    }

    private int livingFrom(Group group, int member, int distance, int step) {
        int candidate = Math.floorMod(member + distance, group.size());
        while (dead.get(group.rankOf(candidate))) {
            candidate = Math.floorMod(candidate + step, group.size());
        }
        return candidate;
    }
}
