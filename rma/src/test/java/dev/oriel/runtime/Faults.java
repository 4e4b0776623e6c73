package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.OrielException;
import dev.oriel.runtime.SimulatedNetwork.Breakage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The faults of one seed, and the ranks that they may cost. Each waits for its rank to reach a point in the program. */
final class Faults {
    enum Kind {
        KILL,
        ERROR,
        EXCEPTION,
        SHORTAGE,
        PAUSE,
        BROKEN_LINK,
        SILENT_HOST
    }

    private record Fault(Kind kind, int rank, int point) {}

    private final Simulation simulation;
    private final SplittableRandom random;
    private final List<Fault> planned = new ArrayList<>();
    private final List<String> history = new ArrayList<>();
    private final BitSet mayBeLost = new BitSet();
    private final BitSet endsOfLink = new BitSet();
    private boolean hostIsSilent;

    /** One fault of any kind, and kills besides, up to three after a first. */
    Faults(Simulation simulation, int points) {
        this.simulation = simulation;
        random = simulation.random;
        Kind first = random.nextInt(4) == 0 ? Kind.KILL : Kind.values()[random.nextInt(Kind.values().length)];
        int[] ranks = random.ints(0, simulation.size)
                .distinct()
                .limit(random.nextInt(1, first == Kind.KILL ? 4 : 3))
                .toArray();
        for (int rank : ranks) {
            planned.add(new Fault(planned.isEmpty() ? first : Kind.KILL, rank, random.nextInt(points)));
        }
    }

    Kind kind() {
        return planned.getFirst().kind;
    }

    /** Whether a fault is planned at a rank's point. */
    boolean isPlanned(int rank, int point) {
        return planned.stream().anyMatch(fault -> fault.rank == rank && fault.point == point);
    }

    /** Starts the clock of any fault that is planned here, so that faults fall in recovery as often as in the steps. */
    void reach(int rank, int point) {
        for (Fault fault : planned) {
            if (fault.rank == rank && fault.point == point && fault.kind == Kind.EXCEPTION) {
                cost(rank, "an exception on");
                simulation.lose(rank, "it threw");
                throw new OrielException("the program's own");
            } else if (fault.rank == rank && fault.point == point) {
                simulation.strike(rank, random.nextInt(1 << random.nextInt(8)), () -> strike(fault.kind, rank));
            }
        }
    }

    /** A fault costs at most the rank where it happened, and a link at most one of its ends. */
    void requireNoOtherLoss() {
        BitSet others = new BitSet();
        simulation.losses().keySet().forEach(others::set);
        others.andNot(mayBeLost);
        boolean isOneEnd = others.cardinality() == 1 && others.intersects(endsOfLink);
        // A rank with no working link cannot tell a silent host from its own cable.
        boolean wasLast = hostIsSilent && mayBeLost.cardinality() == simulation.size - 1;
        assertTrue(others.isEmpty() || isOneEnd || wasLast, () -> "lost without a fault of their own: " + others);
    }

    @Override
    public String toString() {
        return history + " on hosts " + Arrays.toString(simulation.hosts) + " cost " + simulation.losses();
    }

    private void strike(Kind kind, int rank) {
        switch (kind) {
            case KILL, EXCEPTION -> {
                cost(rank, "a kill of");
                simulation.kill(rank);
            }
            case ERROR -> {
                cost(rank, "an error on");
                throw new Simulation.InjectedError();
            }
            case SHORTAGE -> simulation.network.runShort(rank, forAWhile(rank, "a shortage"));
            case PAUSE -> simulation.pause(rank, forAWhile(rank, "a pause"));
            case BROKEN_LINK -> breakALinkOf(rank);
            case SILENT_HOST -> silenceHostOf(rank);
        }
    }

    private long forAWhile(int rank, String what) {
        long nanos = random.nextLong(2 * Simulation.TIMEOUT_NANOS);
        history.add(what + " of " + nanos / 1_000_000 + " ms on " + rank);
        // Silence is counted in ticks, from a heartbeat that may have left a little earlier.
        mayBeLost.set(rank, nanos > Simulation.TIMEOUT_NANOS * 8 / 10);
        return nanos;
    }

    private void breakALinkOf(int rank) {
        int[] remote = beyondHostOf(rank);
        if (remote.length == 0) {
            return;
        }
        int peer = remote[random.nextInt(remote.length)];
        Breakage way = Breakage.values()[random.nextInt(Breakage.values().length)];
        boolean inwards = random.nextBoolean();
        simulation.network.breakLink(inwards ? peer : rank, inwards ? rank : peer, way);
        history.add("the link between " + rank + " and " + peer + " broken, " + way + (inwards ? ", inwards" : ""));
        endsOfLink.set(rank);
        endsOfLink.set(peer);
    }

    /** The host has crashed, or runs on without its cable. */
    private void silenceHostOf(int rank) {
        int[] remote = beyondHostOf(rank);
        boolean runsOn = random.nextBoolean();
        for (int own = 0; own < simulation.size && remote.length > 0; own++) {
            if (simulation.hosts[own] == simulation.hosts[rank]) {
                hostIsSilent = true;
                cost(own, runsOn ? "a cut around" : "a crash under");
                for (int peer : remote) {
                    simulation.network.drop(own, peer);
                    simulation.network.drop(peer, own);
                }
                if (runsOn) {
                    simulation.disregard(own);
                } else {
                    simulation.freeze(own, "its host crashed");
                }
            }
        }
    }

    private int[] beyondHostOf(int rank) {
        return IntStream.range(0, simulation.size)
                .filter(peer -> simulation.hosts[peer] != simulation.hosts[rank])
                .toArray();
    }

    private void cost(int rank, String what) {
        history.add(what + " " + rank);
        mayBeLost.set(rank);
    }
}
