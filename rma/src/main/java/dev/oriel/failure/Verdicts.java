package dev.oriel.failure;

import static java.util.Objects.requireNonNull;

import dev.oriel.failure.Inquiry.State;
import dev.oriel.progress.Engine;
import dev.oriel.transport.LinkLoss;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Codec;
import dev.oriel.wire.GroupRecords.Relay;
import dev.oriel.wire.GroupRecords.Unreachable;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Topology;
import java.lang.System.Logger.Level;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * The one place that turns evidence into a verdict, by the rule that a fault costs at most the rank where it happened.
 *
 * <p>Only this kernel can prove that a process has ended or is suspended. A failed or silent link may be the fault of
 * either end, so the rank asks witnesses to reach the suspect. If one of them cannot either, the suspect is dead. If
 * the suspect lives, both ends complain through the witnesses. The lower rank then decides which of the two stops, so
 * that they never both do. {@link Inquiry.State} names the steps.
 */
public final class Verdicts {
    /** How long a rank looks for other failed links before it says how many it has. */
    private static final int SETTLING_TICKS = 3;
    /** The count of unreached ranks that a rank gives if it was itself just suspended, or short of descriptors. */
    private static final int OWN_TROUBLE = Integer.MAX_VALUE;

    private static final long LONG_AGO_NANOS = Long.MAX_VALUE / 2;

    private final Engine engine;
    private final Membership membership;
    private final Timeouts timeouts;
    private final Witnesses witnesses;
    private final Heartbeats heartbeats;
    private final int self;
    private final Map<Integer, Inquiry> inquiries = new TreeMap<>();
    /** The ranks that had to stop over a failed link to this one. They count against it in later disputes. */
    private final BitSet outlived = new BitSet();

    private long lastTickNanos;
    private long sincePauseNanos = LONG_AGO_NANOS;
    private long sinceShortageNanos = LONG_AGO_NANOS;
    private long shortageNanos;

    public Verdicts(Engine engine, Membership membership, Timeouts timeouts, Vitals vitals) {
        this.engine = engine;
        this.membership = membership;
        this.timeouts = timeouts;
        witnesses = new Witnesses(engine, membership);
        heartbeats = new Heartbeats(engine, membership, this, timeouts, vitals);
        self = engine.rank();
        lastTickNanos = engine.scheduler().nanoTime();
    }

    /** Opens the ring of heartbeats, and starts to watch it. */
    public void start() {
        membership.repairRing();
        engine.onTick(this::tick);
    }

    /** Handles a record if it belongs to the detection of failures, and tells whether it did. */
    public boolean tryTake(Channel from, Incoming record) {
        switch (record.type()) {
            case HEARTBEAT -> heartbeats.onHeartbeat(from);
            case ECHO -> heartbeats.onEcho(from);
            case RELAY -> onRelay(from.rank(), record);
            case UNREACHABLE -> onUnreachable(record);
            case DEATH -> membership.onDeathNotice(record);
            case JOB_ENDED -> membership.onJobEnded();
            default -> {
                return false;
            }
        }
        return true;
    }

    public void onLinkLost(int rank, LinkLoss loss, String cause) {
        if (rank == self) {
            membership.stopSelf("its own NIC has failed: " + cause);
        } else if (membership.isDead(rank)) {
            // The link was only kept open to tell the rank of its death.
            return;
        } else if (loss == LinkLoss.ENDED || membership.hasJobEnded()) {
            membership.declareEnded(rank, cause);
        } else {
            Inquiry inquiry = inquiryInto(rank);
            // A NIC's error says little about the process, so evidence from the TCP link replaces it.
            inquiry.loss = inquiry.loss == null || inquiry.loss == LinkLoss.NIC_ERROR ? loss : inquiry.loss;
            inquiry.giveUp(cause);
        }
        review();
    }

    public void onDamagedRecord(int rank, RuntimeException damage) {
        engine.log(Level.ERROR, "could not take what rank " + rank + " sent", damage);
        if (rank != self) {
            membership.expel(rank, "rank " + self + " refused its traffic: " + damage);
        }
    }

    void onSilence(int rank) {
        Inquiry inquiry = inquiryInto(rank);
        if (heartbeats.silentNanos(rank) >= timeouts.failureNanos()) {
            inquiry.confirmed |= heartbeats.isSuspended(rank);
            inquiry.giveUp("it was silent for " + TimeUnit.NANOSECONDS.toMillis(timeouts.failureNanos())
                    + " ms; if it was only slow, raise ORIEL_FAILURE_TIMEOUT");
        }
    }

    void onShortage(Channel channel, long lastedNanos) {
        sinceShortageNanos = 0;
        if (lastedNanos >= timeouts.connectNanos()) {
            stopFor(channel);
        }
    }

    private void stopFor(Channel channel) {
        membership.stopSelf("it could not link to rank " + channel.rank() + ": " + channel.shortage());
    }

    private void onRelay(int sender, Incoming record) {
        int from = requireRank(record, Relay.FROM);
        int to = requireRank(record, Relay.TO);
        int unreached = record.getInt(Relay.UNREACHED);
        record.require(from != to && from != self && unreached >= 0, "a relay that goes nowhere");
        if (membership.isDead(from) || membership.isDead(to)) {
            return;
        }
        if (to != self) {
            witnesses.onAsked(from, to);
            witnesses.relay(to, from, to, unreached);
            heartbeats.watch(to);
        } else if (unreached > 0) {
            Inquiry inquiry = inquiryInto(from);
            inquiry.unreachedBySuspect = unreached;
            inquiry.relayers.set(sender);
            inquiry.giveUp("rank " + from + " has lost it");
        }
        review();
    }

    private void onUnreachable(Incoming record) {
        Inquiry inquiry = inquiries.get(requireRank(record, Unreachable.RANK));
        if (inquiry != null) {
            inquiry.confirmed = true;
            review();
        }
    }

    private void tick() {
        long now = engine.scheduler().nanoTime();
        // A longer gap was this rank's own pause, which is not held against the others.
        long elapsedNanos = Math.min(now - lastTickNanos, 2 * engine.tickNanos());
        sincePauseNanos = now - lastTickNanos >= timeouts.witnessNanos() ? 0 : sincePauseNanos + elapsedNanos;
        sinceShortageNanos = engine.reserve().refusedSinceLastCall() ? 0 : sinceShortageNanos + elapsedNanos;
        lastTickNanos = now;
        // A rank that takes longer to read the notice of its death was suspended, and will stop by itself.
        engine.channels().lingering().tick(elapsedNanos, timeouts.failureNanos());
        if (membership.hasJobEnded()) {
            return;
        }
        shortageNanos = sinceShortageNanos <= SETTLING_TICKS * engine.tickNanos() ? shortageNanos + elapsedNanos : 0;
        if (shortageNanos >= Math.max(timeouts.failureNanos(), timeouts.connectNanos())) {
            // A rank that cannot accept connections looks merely paused to the others, and they would wait for good.
            stopWithoutDescriptor("a link");
        }
        heartbeats.tick(elapsedNanos);
        if (!inquiries.isEmpty()) {
            inquiries.values().forEach(inquiry -> inquiry.givenUpNanos += inquiry.isGivenUp() ? elapsedNanos : 0);
            review();
        }
    }

    private void review() {
        for (Inquiry inquiry : List.copyOf(inquiries.values())) {
            int suspect = inquiry.suspect;
            if (membership.isDead(suspect)) {
                outlived.set(suspect, inquiry.unreachedBySuspect > 0);
                inquiries.remove(suspect);
            } else if (!inquiry.isGivenUp() && heartbeats.silentNanos(suspect) < timeouts.suspicionNanos()) {
                inquiries.remove(suspect);
            } else if (!engine.isHalted()) {
                review(inquiry, witnesses.of(suspect, wasPaused()));
            }
        }
    }

    private void review(Inquiry inquiry, BitSet chosen) {
        int suspect = inquiry.suspect;
        Channel channel = engine.channels().to(suspect);
        if (inquiry.isGivenUp() && inquiry.loss != LinkLoss.CLOSED && stopsForOwnShortage(channel)) {
            return;
        }
        if (channel.shortage() == null && (isOutOfReach(suspect) || isFallingSilent(suspect))) {
            witnesses.confirm(suspect);
        }
        chosen.stream().forEach(heartbeats::watch);
        tell(inquiry, chosen, inquiry.asked, 0);
        if (inquiry.isGivenUp()) {
            heartbeats.watch(suspect);
        }
        switch (stateOf(inquiry, chosen)) {
            case SUSPECTED, SETTLING -> {}
            case COMPLAINING -> {
                chosen.or(inquiry.relayers);
                chosen.set(suspect);
                tell(inquiry, chosen, inquiry.complainedTo, countUnreached());
            }
            case DISPUTED -> arbitrate(inquiry);
            case CONFIRMED -> declareDead(inquiry);
            case UNWITNESSED -> judgeAlone(inquiry, chosen);
        }
    }

    private State stateOf(Inquiry inquiry, BitSet chosen) {
        boolean settled = inquiry.givenUpNanos >= SETTLING_TICKS * engine.tickNanos();
        if (!inquiry.isGivenUp()) {
            return State.SUSPECTED;
        } else if (settled && inquiry.unreachedBySuspect > 0 && self < inquiry.suspect) {
            return State.DISPUTED;
        } else if (inquiry.confirmed) {
            return State.CONFIRMED;
        } else if (isOutOfReach(inquiry.suspect) && chosen.stream().allMatch(this::isOutOfReach)) {
            // If this rank was suspended, another on its host that kept running may yet bring the verdict.
            return settled || !wasPaused() ? State.UNWITNESSED : State.SETTLING;
        }
        return settled ? State.COMPLAINING : State.SETTLING;
    }

    private boolean stopsForOwnShortage(Channel channel) {
        if (channel.shortage() != null) {
            stopFor(channel);
        } else if (!channel.isConnected() && engine.reserve().isExhausted()) {
            stopWithoutDescriptor("a link to rank " + channel.rank());
        }
        return engine.isHalted();
    }

    private void stopWithoutDescriptor(String link) {
        membership.stopSelf("it has no descriptor left for " + link
                + ". Raise the limit on open files (RLIMIT_NOFILE) with ulimit -n");
    }

    /** Asks each of the ranks, once, to relay a complaint to the suspect, or only a probe if the count is 0. */
    private void tell(Inquiry inquiry, BitSet ranks, BitSet told, int unreached) {
        ranks.stream()
                .filter(rank -> !told.get(rank))
                .forEach(rank -> witnesses.relay(rank, self, inquiry.suspect, unreached));
        told.or(ranks);
    }

    /** The end that reaches fewer ranks must stop. In a tie, that is the one on the later machine, or the higher. */
    private void arbitrate(Inquiry inquiry) {
        int suspect = inquiry.suspect;
        int order = Integer.compare(countUnreached(), inquiry.unreachedBySuspect);
        Topology topology = engine.topology();
        String cause = "the %s link between ranks %d and %d failed while both lived (%s), so one had to stop"
                .formatted(engine.channels().to(suspect).route(), self, suspect, inquiry.cause);
        if (order > 0 || (order == 0 && topology.machineOf(self) > topology.machineOf(suspect))) {
            membership.stopSelf(cause);
        } else {
            membership.expel(suspect, cause);
        }
    }

    /** Closed connections mean that processes have ended. Silence from all sides means that this rank is cut off. */
    private void judgeAlone(Inquiry inquiry, BitSet chosen) {
        int suspect = inquiry.suspect;
        boolean isCutOff = inquiry.loss != LinkLoss.CLOSED
                && !witnesses.isOnThisMachine(suspect)
                && chosen.stream()
                        .filter(rank -> requireNonNull(inquiries.get(rank)).loss != LinkLoss.CLOSED)
                        .anyMatch(rank ->
                                witnesses.isOnThirdMachine(rank, suspect) || !witnesses.hasOtherRankOnThisMachine());
        if (wasPaused()) {
            membership.stopSelf("it was suspended for long, and now no other rank answers."
                    + " If it was only slow, raise ORIEL_FAILURE_TIMEOUT");
        } else if (isCutOff) {
            membership.stopSelf("it reaches neither rank " + suspect + " (" + inquiry.cause
                    + ") nor any other that it has tried beyond its host. Check that host's network");
        } else {
            declareDead(inquiry);
        }
    }

    private void declareDead(Inquiry inquiry) {
        if (inquiry.loss == LinkLoss.CLOSED && inquiry.unreachedBySuspect == 0) {
            membership.declareEnded(inquiry.suspect, inquiry.cause);
        } else {
            membership.expel(inquiry.suspect, inquiry.cause);
        }
    }

    private int countUnreached() {
        BitSet unreached = (BitSet) outlived.clone();
        inquiries.forEach((rank, inquiry) -> unreached.set(rank, inquiry.isGivenUp() || isFallingSilent(rank)));
        return wasPaused() || sinceShortageNanos < Math.min(timeouts.failureNanos(), timeouts.connectNanos())
                ? OWN_TROUBLE
                : witnesses.countWithTheirMachines(unreached);
    }

    /** Whether this rank has lately not run for a long time, because of a signal or a garbage collection. */
    private boolean wasPaused() {
        return timeouts.suspectsSilence()
                && (sincePauseNanos / 2 < timeouts.failureNanos()
                        || engine.scheduler().nanoTime() - lastTickNanos >= timeouts.witnessNanos());
    }

    /** Whether no direct way to the rank is left. */
    private boolean isOutOfReach(int rank) {
        Inquiry inquiry = inquiries.get(rank);
        return inquiry != null
                && (heartbeats.silentNanos(rank) >= timeouts.failureNanos()
                        || (inquiry.loss != null
                                && (inquiry.loss != LinkLoss.NIC_ERROR
                                        || !engine.channels().hasSideChannel(rank))));
    }

    private boolean isFallingSilent(int rank) {
        return heartbeats.silentNanos(rank) >= timeouts.witnessNanos();
    }

    private Inquiry inquiryInto(int rank) {
        return inquiries.computeIfAbsent(rank, Inquiry::new);
    }

    private int requireRank(Incoming record, Codec.Field field) {
        int rank = record.getInt(field);
        record.require(rank >= 0 && rank < membership.job().size(), "no such rank");
        return rank;
    }
}
