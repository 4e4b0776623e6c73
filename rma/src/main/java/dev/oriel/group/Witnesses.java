package dev.oriel.group;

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

/** Whom to ask about a suspect, and whom this rank owes an answer as a witness itself. */
final class Witnesses {
    private final Engine engine;
    private final Topology topology;
    private final Membership membership;
    private final int self;
    /** By suspect, the ranks that have asked about it. */
    private final Map<Integer, BitSet> askers = new TreeMap<>();

    Witnesses(Contexts contexts) {
        engine = contexts.engine();
        topology = engine.topology();
        membership = contexts.membership();
        self = engine.rank();
    }

    /**
     * The impartial among this rank's neighbours, with one on a third machine, or else one beside this rank.
     *
     * @param wasPaused whether this rank was lately stopped for long, and so perhaps those beside it too
     */
    BitSet of(int suspect, boolean wasPaused) {
        BitSet witnesses = new BitSet();
        // A rank beside this one shares its cable, and so its troubles.
        membership.forEachNeighbour(
                membership.job(),
                self,
                rank -> witnesses.set(rank, rank != suspect && (isBeside(suspect) || !isBeside(rank))));
        if (!isBeside(suspect) && witnesses.stream().noneMatch(rank -> isOnThirdMachine(rank, suspect))) {
            // Two machines cannot tell whose cable has failed anyway, and a rank here can find that the suspect lives.
            nearest(rank -> isOnThirdMachine(rank, suspect))
                    .or(() -> wasPaused ? Optional.empty() : nearest(this::isBeside))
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

    boolean isBeside(int rank) {
        return topology.machineOf(rank) == topology.machineOf(self);
    }

    boolean isOnThirdMachine(int rank, int suspect) {
        return !isBeside(rank) && topology.machineOf(rank) != topology.machineOf(suspect);
    }

    boolean hasCompany() {
        return nearest(this::isBeside).isPresent();
    }

    /** How many ranks are out of reach if these are: on another machine, all of its ranks count. */
    int countWithTheirMachines(BitSet ranks) {
        BitSet machines = new BitSet();
        ranks.stream().filter(rank -> !isBeside(rank)).forEach(rank -> machines.set(topology.machineOf(rank)));
        return (int) IntStream.range(0, topology.size())
                .filter(rank -> ranks.get(rank) || machines.get(topology.machineOf(rank)))
                .count();
    }

    /** Sends a relay one step, on both links where there are two: either may be the one that has failed. */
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
                    .forEach(asker -> engine.channels()
                            .to(asker)
                            .newRecord(RecordType.UNREACHABLE, 0)
                            .set(Unreachable.RANK, suspect)
                            .send());
        }
    }
}
