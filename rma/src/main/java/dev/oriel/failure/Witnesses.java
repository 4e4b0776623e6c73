package dev.oriel.failure;

import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.GroupRecords.Relay;
import dev.oriel.wire.GroupRecords.Unreachable;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.Topology;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Chooses the ranks that are asked to reach a suspect, and remembers which ranks have asked this one. */
final class Witnesses {
    private final Engine engine;
    private final Topology topology;
    private final Membership membership;
    private final int self;
    /** By suspect, the ranks that have asked about it. */
    private final Map<Integer, BitSet> askers = new TreeMap<>();

    Witnesses(Engine engine, Membership membership) {
        this.engine = engine;
        this.membership = membership;
        topology = engine.topology();
        self = engine.rank();
    }

    /**
     * Chooses the witnesses among this rank's neighbours. If the suspect is on another machine and no witness is on a
     * third one, it adds a rank that is, or else a rank on this machine.
     *
     * @param wasPaused whether this rank was lately suspended for long, and so perhaps the others on its machine too
     */
    BitSet of(int suspect, boolean wasPaused) {
        BitSet witnesses = new BitSet();
        // A rank on this machine uses the same cable, so it would fail to reach another machine for the same reason.
        membership.forEachNeighbour(
                membership.job(),
                self,
                rank -> witnesses.set(rank, rank != suspect && (isOnThisMachine(suspect) || !isOnThisMachine(rank))));
        if (!isOnThisMachine(suspect) && witnesses.stream().noneMatch(rank -> isOnThirdMachine(rank, suspect))) {
            // Without a third machine, a rank on this one can at least find out that the suspect lives.
            nearest(rank -> isOnThirdMachine(rank, suspect))
                    .or(() -> wasPaused ? Optional.empty() : nearest(this::isOnThisMachine))
                    .ifPresent(witnesses::set);
        }
        return witnesses;
    }

    private Optional<Integer> nearest(IntPredicate suits) {
        return IntStream.range(1, topology.size())
                .map(distance -> (self + distance) % topology.size())
                .filter(rank -> !membership.isDead(rank) && suits.test(rank))
                .boxed()
                .findFirst();
    }

    boolean isOnThisMachine(int rank) {
        return topology.machineOf(rank) == topology.machineOf(self);
    }

    boolean isOnThirdMachine(int rank, int suspect) {
        return !isOnThisMachine(rank) && topology.machineOf(rank) != topology.machineOf(suspect);
    }

    boolean hasOtherRankOnThisMachine() {
        return nearest(this::isOnThisMachine).isPresent();
    }

    /** How many ranks are out of reach if these are: on another machine, all of its ranks count. */
    int countWithTheirMachines(BitSet ranks) {
        BitSet machines = new BitSet();
        ranks.stream().filter(rank -> !isOnThisMachine(rank)).forEach(rank -> machines.set(topology.machineOf(rank)));
        return (int) IntStream.range(0, topology.size())
                .filter(rank -> ranks.get(rank) || machines.get(topology.machineOf(rank)))
                .count();
    }

    /** Relays a complaint or a probe, on both links where there are two, since either may have failed. */
    void relay(int next, int from, int to, int unreached) {
        for (Channel channel :
                Arrays.asList(engine.channels().to(next), engine.channels().sideTo(next))) {
            if (channel != null) {
                channel.newRecord(RecordType.RELAY, 0)
                        .set(Relay.FROM, from)
                        .set(Relay.TO, to)
                        .set(Relay.UNREACHED, unreached)
                        .send();
            }
        }
    }

    void onAsked(int asker, int suspect) {
        askers.computeIfAbsent(suspect, _ -> new BitSet()).set(asker);
    }

    /** Tells those who have asked that this rank does not reach the suspect either. */
    void confirm(int suspect) {
        BitSet waiting = askers.remove(suspect);
        if (waiting != null) {
            waiting.stream()
                    .mapToObj(engine.channels()::to)
                    .forEach(asker -> asker.newRecord(RecordType.UNREACHABLE, 0)
                            .set(Unreachable.RANK, suspect)
                            .send());
        }
    }
}
