package dev.oriel.group;

import static java.util.Objects.requireNonNull;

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
 * <p>Only this kernel can prove that a process has ended or is stopped. A failed or silent link may be either end's fault, so the
 * rank asks witnesses to reach the suspect. If one cannot either, the suspect is dead. If the suspect lives, both ends
 * complain through the witnesses, and the lower rank decides which of the two leaves; so they never both do.
 */
final class Verdicts {
    /** How long a rank looks for other failed links before it says how many it has. */
    private static final int SETTLING_TICKS = 3;
    /** Stands for the count of unreached ranks, on a rank that has itself just been long away, or short of means. */
    private static final int OWN_TROUBLE = Integer.MAX_VALUE;

    private static final long LONG_AGO_NANOS = Long.MAX_VALUE / 2;

    private final Engine engine;
    private final Membership membership;
    private final Timeouts timeouts;
    private final Witnesses witnesses;
    private final Heartbeats heartbeats;
    private final int self;
    private final Map<Integer, Inquiry> inquiries = new TreeMap<>();
    /** The ranks that lived and were lost with their link to this one. They stay on its account. */
    private final BitSet outlived = new BitSet();

    private long lastTickNanos;
    private long sincePauseNanos = LONG_AGO_NANOS;
    private long sinceShortageNanos = LONG_AGO_NANOS;
    private long shortageNanos;

    Verdicts(Contexts contexts, Timeouts timeouts, Vitals vitals) {
        this.timeouts = timeouts;
        engine = contexts.engine();
        membership = contexts.membership();
        witnesses = new Witnesses(contexts);
        heartbeats = new Heartbeats(contexts, this, timeouts, vitals);
        self = engine.rank();
        lastTickNanos = engine.scheduler().nanoTime();
    }

    Heartbeats heartbeats() {
        return heartbeats;
    }

    void onLinkLost(int rank, LinkLoss loss, String cause) {
        if (rank == self) {
            membership.leave("its own card has failed: " + cause);
        } else if (membership.isDead(rank)) {
            // Its link was kept for its notice, and its end is not the cause.
            return;
        } else if (loss == LinkLoss.ENDED || membership.allHaveLeft()) {
            membership.declareEnded(rank, cause);
        } else {
            Inquiry inquiry = inquiryInto(rank);
            // The TCP link beside a queue pair knows better what has become of the process.
            inquiry.loss = inquiry.loss == null || inquiry.loss == LinkLoss.CARD_ERROR ? loss : inquiry.loss;
            inquiry.giveUp(cause);
        }
        review();
    }

    void onDamagedRecord(int rank, RuntimeException damage) {
        engine.log(Level.ERROR, "could not take what rank " + rank + " sent", damage);
        if (rank != self) {
            membership.expel(rank, "rank " + self + " refused its traffic: " + damage);
        }
    }

    void onSilence(int rank) {
        Inquiry inquiry = inquiryInto(rank);
        if (heartbeats.silentNanos(rank) >= timeouts.failureNanos()) {
            inquiry.confirmed |= heartbeats.isStopped(rank);
            inquiry.giveUp("it was silent for " + TimeUnit.NANOSECONDS.toMillis(timeouts.failureNanos())
                    + " ms; if it was only slow, raise ORIEL_FAILURE_TIMEOUT");
        }
    }

    void onShortage(Channel channel, long lastedNanos) {
        sinceShortageNanos = 0;
        if (lastedNanos >= timeouts.connectNanos()) {
            leaveFor(channel);
        }
    }

    private void leaveFor(Channel channel) {
        membership.leave("it could not link to rank " + channel.rank() + ": " + channel.shortage());
    }

    void onRelay(int sender, Incoming record) {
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
            inquiry.suspectsUnreached = unreached;
            inquiry.relayers.set(sender);
            inquiry.giveUp("rank " + from + " has lost it");
        }
        review();
    }

    void onUnreachable(Incoming record) {
        Inquiry inquiry = inquiries.get(requireRank(record, Unreachable.RANK));
        if (inquiry != null) {
            inquiry.confirmed = true;
            review();
        }
    }

    void tick() {
        long now = engine.scheduler().nanoTime();
        // A longer gap was this rank's own pause, which is not held against the others.
        long elapsedNanos = Math.min(now - lastTickNanos, 2 * engine.tickNanos());
        sincePauseNanos = now - lastTickNanos >= timeouts.witnessNanos() ? 0 : sincePauseNanos + elapsedNanos;
        sinceShortageNanos = engine.reserve().hasRefused() ? 0 : sinceShortageNanos + elapsedNanos;
        lastTickNanos = now;
        // A rank that takes longer to read its notice has been stopped, and so blames itself for closed links.
        engine.channels().farewells().tick(elapsedNanos, timeouts.failureNanos());
        if (membership.allHaveLeft()) {
            return;
        }
        shortageNanos = sinceShortageNanos <= SETTLING_TICKS * engine.tickNanos() ? shortageNanos + elapsedNanos : 0;
        if (shortageNanos >= Math.max(timeouts.failureNanos(), timeouts.connectNanos())) {
            // A rank that takes no calls looks paused to its callers, and they would wait for good.
            leaveWithoutDescriptor("a link");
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
                outlived.set(suspect, inquiry.suspectsUnreached > 0);
                inquiries.remove(suspect);
            } else if (!inquiry.isGivenUp() && heartbeats.silentNanos(suspect) < timeouts.doubtNanos()) {
                inquiries.remove(suspect);
            } else if (!engine.isStopped()) {
                review(inquiry, witnesses.of(suspect, wasPaused()));
            }
        }
    }

    private void review(Inquiry inquiry, BitSet chosen) {
        int suspect = inquiry.suspect;
        Channel channel = engine.channels().to(suspect);
        if (inquiry.isGivenUp() && inquiry.loss != LinkLoss.CLOSED && leavesForOwnShortage(channel)) {
            return;
        }
        if (channel.shortage() == null && (isOutOfReach(suspect) || isFallingSilent(suspect))) {
            witnesses.confirm(suspect);
        }
        chosen.stream().forEach(heartbeats::watch);
        tell(inquiry, chosen, inquiry.asked, 0);
        if (!inquiry.isGivenUp()) {
            return;
        }
        heartbeats.watch(suspect);
        boolean settled = inquiry.givenUpNanos >= SETTLING_TICKS * engine.tickNanos();
        if (settled && inquiry.suspectsUnreached > 0 && self < suspect) {
            arbitrate(inquiry);
        } else if (inquiry.confirmed) {
            declareDead(inquiry);
        } else if (isOutOfReach(suspect) && chosen.stream().allMatch(this::isOutOfReach)) {
            // After a pause, a rank of this host that had none may yet bring the verdict.
            if (settled || !wasPaused()) {
                judgeAlone(inquiry, chosen);
            }
        } else if (settled) {
            chosen.or(inquiry.relayers);
            chosen.set(suspect);
            tell(inquiry, chosen, inquiry.complainedTo, countUnreached());
        }
    }

    private boolean leavesForOwnShortage(Channel channel) {
        if (channel.shortage() != null) {
            leaveFor(channel);
        } else if (!channel.isConnected() && engine.reserve().isExhausted()) {
            leaveWithoutDescriptor("a link to rank " + channel.rank());
        }
        return engine.isStopped();
    }

    private void leaveWithoutDescriptor(String link) {
        membership.leave("it has no descriptor left for " + link
                + ". Raise the limit on open files (RLIMIT_NOFILE) with ulimit -n");
    }

    private void tell(Inquiry inquiry, BitSet ranks, BitSet told, int unreached) {
        ranks.stream()
                .filter(rank -> !told.get(rank))
                .forEach(rank -> witnesses.relay(rank, self, inquiry.suspect, unreached));
        told.or(ranks);
    }

    /** Both ends live. The one that reaches fewer others leaves, or else the one on the later machine, or the higher. */
    private void arbitrate(Inquiry inquiry) {
        int suspect = inquiry.suspect;
        int order = Integer.compare(countUnreached(), inquiry.suspectsUnreached);
        Topology topology = engine.topology();
        String cause = "the %s link between ranks %d and %d failed while both lived (%s), so one had to leave"
                .formatted(engine.channels().to(suspect).route(), self, suspect, inquiry.cause);
        if (order > 0 || (order == 0 && topology.machineOf(self) > topology.machineOf(suspect))) {
            membership.leave(cause);
        } else {
            membership.expel(suspect, cause);
        }
    }

    /** No witness can be reached. Closed connections mean ended processes; silence all round means this rank's cable. */
    private void judgeAlone(Inquiry inquiry, BitSet chosen) {
        int suspect = inquiry.suspect;
        boolean isCutOff = inquiry.loss != LinkLoss.CLOSED
                && !witnesses.isBeside(suspect)
                && chosen.stream()
                        .filter(rank -> requireNonNull(inquiries.get(rank)).loss != LinkLoss.CLOSED)
                        .anyMatch(rank -> witnesses.isOnThirdMachine(rank, suspect) || !witnesses.hasCompany());
        if (wasPaused()) {
            membership.leave(
                    "it was stopped for long, and now no other rank answers. If it was only slow, raise ORIEL_FAILURE_TIMEOUT");
        } else if (isCutOff) {
            membership.leave("it reaches neither rank " + suspect + " (" + inquiry.cause
                    + ") nor any other that it has tried beyond its host. Check that host's network");
        } else {
            declareDead(inquiry);
        }
    }

    private void declareDead(Inquiry inquiry) {
        if (inquiry.loss == LinkLoss.CLOSED && inquiry.suspectsUnreached == 0) {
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

    /** Whether this rank has lately been stopped for long, as by a signal or the collector. */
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
                                && (inquiry.loss != LinkLoss.CARD_ERROR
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
