package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * A program that recovers from losses, while {@link Faults} strike it. All ranks take the same random steps
 * on a window; each origin counts up its own word at each target. The scenario sees all ranks, and checks each promise
 * at the moment that it is made.
 */
final class RecoveryScenario {
    private static final int PHASES = 3;
    private static final int STEPS = 6;

    private record Verdict(boolean agreed, List<Integer> survivors) {}

    /** What all ranks know together about one phase, by rank in the job. */
    private final class Phase {
        final long[][] issued = new long[size][size];
        final Window[] windows = new Window[size];
        final Integer[] lockHolders = new Integer[size];
        final Map<Integer, Boolean> votes = new HashMap<>();
        final Map<Integer, Verdict> verdicts = new TreeMap<>();
    }

    private final long seed;
    private final int size;
    private final Simulation simulation;
    private final Faults faults;
    private final SecondThreads secondThreads;
    private final Phase[] phases = new Phase[PHASES];

    private RecoveryScenario(long seed) {
        this.seed = seed;
        size = new SplittableRandom(~seed).nextInt(4, seed % 4 == 0 ? 13 : 9);
        simulation = new Simulation(seed, size);
        faults = new Faults(simulation, 2 * (STEPS + 3));
        secondThreads = new SecondThreads(simulation);
        Arrays.setAll(phases, _ -> new Phase());
    }

    /** @param history what struck, who was lost and what each phase decided, which the same seed repeats */
    record Outcome(Faults.Kind kind, int losses, String history) {}

    static Outcome run(long seed) {
        RecoveryScenario scenario = new RecoveryScenario(seed);
        try {
            scenario.simulation.run(scenario::program);
            scenario.faults.requireNoOtherLoss();
            scenario.requireAgreement();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "seed " + seed + " fails; replay it with scripts/simulate 1 " + seed + ". " + scenario.faults, e);
        }
        return new Outcome(
                scenario.faults.kind(),
                scenario.simulation.losses().size(),
                scenario.faults + " "
                        + Arrays.stream(scenario.phases)
                                .map(phase -> phase.verdicts)
                                .toList());
    }

    private void program(Communicator world) {
        secondThreads.open(world);
        try {
            runPhases(world);
        } catch (OrielException e) {
            secondThreads.onException(world.rank());
            throw e;
        }
        secondThreads.finish(world.rank());
    }

    private void runPhases(Communicator world) {
        SplittableRandom script = new SplittableRandom(seed * 31);
        Communicator group = world;
        for (int number = 0; number < PHASES; number++) {
            int first = number * (STEPS + 3);
            group = runPhase(world, group, phases[number], script.split(), at -> reach(world.rank(), first + at));
        }
    }

    private void reach(int rank, int point) {
        if (faults.isPlanned(rank, point)) {
            secondThreads.startBurst();
        }
        faults.reach(rank, point);
    }

    private Communicator runPhase(
            Communicator world, Communicator group, Phase phase, SplittableRandom script, IntConsumer reach) {
        int self = world.rank();
        int[] ranks = IntStream.range(0, group.size())
                .map(member -> group.rankIn(world, member))
                .toArray();
        boolean skipsAgree = script.nextInt(4 * size) == self;
        boolean vote = true;
        int step = 0;
        try {
            reach.accept(step++);
            phase.windows[self] = group.allocate(8L * size);
            while (step <= STEPS) {
                reach.accept(step++);
                takeStep(group, ranks, phase, script.split());
                simulation.noteProgress();
            }
        } catch (RankFailedException | RevokedException | RankLeftException e) {
            vote = false;
            while (step <= STEPS) {
                reach.accept(step++);
            }
            group.revoke();
        }
        phase.votes.put(self, vote);
        reach.accept(STEPS + 1);
        boolean agreed = (vote || !skipsAgree) && group.agree(vote);
        closeWindow(phase, self);
        reach.accept(STEPS + 2);
        Communicator next = agreed ? group : group.shrink();
        simulation.noteProgress();
        phase.verdicts.put(
                self,
                new Verdict(
                        agreed,
                        IntStream.range(0, next.size())
                                .mapToObj(member -> next.rankIn(world, member))
                                .toList()));
        return next;
    }

    private void takeStep(Communicator group, int[] ranks, Phase phase, SplittableRandom script) {
        int self = ranks[group.rank()];
        Window window = phase.windows[self];
        int distance = script.nextInt(group.size());
        int target = (group.rank() + distance) % group.size();
        int origin = (group.rank() + group.size() - distance) % group.size();
        switch (script.nextInt(19) / 2) {
            case 0 -> {
                window.fence();
                add(phase, self, target, ranks[target]);
                window.fence(Assertion.NO_SUCCEED);
                requireArrived(phase, ranks[origin], self);
            }
            case 1 -> {
                try (var _ = window.exchange(target, origin)) {
                    add(phase, self, target, ranks[target]);
                }
                requireArrived(phase, ranks[origin], self);
            }
            case 2 -> {
                // The second time may take the short cut.
                addUnderLock(phase, self, distance, ranks[distance]);
                addUnderLock(phase, self, distance, ranks[distance]);
            }
            case 3 -> {
                try (var _ = window.lockAll()) {
                    add(phase, self, target, ranks[target]);
                    window.flush(target);
                    requireArrived(phase, self, ranks[target]);
                }
            }
            case 4 -> {
                long sum = group.allReduce(1L << self, Op.SUM);
                check(
                        self,
                        sum
                                == Arrays.stream(ranks)
                                        .mapToLong(rank -> 1L << rank)
                                        .sum(),
                        "a wrong sum");
            }
            case 5 -> {
                // Too large to be eager.
                long[] data = new long[400];
                Arrays.fill(data, self);
                group.broadcast(distance, MemorySegment.ofArray(data));
                check(self, Arrays.stream(data).allMatch(value -> value == ranks[distance]), "a wrong broadcast");
            }
            case 6 -> {
                // A death may fail the call on some members only, and the others must not wait for them.
                try (Communicator copy = group.duplicate()) {
                    check(self, copy.agree(true), "a vote from nowhere");
                }
            }
            case 7 -> {
                long[] counts = new long[400];
                Arrays.fill(counts, 1);
                MemorySegment both = MemorySegment.ofArray(counts);
                Request sum = group.allReduceAsync(both, both, JAVA_LONG, Op.SUM);
                Request barrier = group.barrierAsync();
                long[] below = {1};
                group.exclusiveScan(MemorySegment.ofArray(below), MemorySegment.ofArray(below), JAVA_LONG, Op.SUM);
                Request.awaitAll(barrier, sum);
                check(self, counts[399] == ranks.length && below[0] == Math.max(1, group.rank()), "a wrong count");
            }
            case 8 -> {
                long[] token = {self};
                group.sendReceive(target, MemorySegment.ofArray(token), origin, MemorySegment.ofArray(token), 0);
                check(self, token[0] == ranks[origin], "a wrong token");
                MemorySegment[] parts = new MemorySegment[ranks.length];
                Arrays.setAll(parts, to -> MemorySegment.ofArray(new long[100 * to + self]));
                MemorySegment[] arrived =
                        group.allToAll(parts, (bytes, _) -> MemorySegment.ofArray(new byte[(int) bytes]));
                check(self, arrived[origin].byteSize() == 8L * (100 * group.rank() + ranks[origin]), "a wrong part");
            }
            default -> {
                if (distance == group.rank()) {
                    group.revoke();
                }
            }
        }
        // Keeps one step's operations apart from the next one's checks.
        group.barrier();
    }

    private void addUnderLock(Phase phase, int self, int member, int target) {
        try (var _ = phase.windows[self].lockExclusive(member)) {
            check(self, phase.lockHolders[target] == null, "two holders of a lock");
            phase.lockHolders[target] = self;
            try {
                add(phase, self, member, target);
                phase.windows[self].flush(member);
            } finally {
                phase.lockHolders[target] = null;
            }
        }
        requireArrived(phase, self, target);
    }

    private void add(Phase phase, int self, int member, int target) {
        phase.issued[self][target]++;
        phase.windows[self].accumulate(member, 8L * self, JAVA_LONG, 1, Op.SUM);
    }

    private void requireArrived(Phase phase, int origin, int target) {
        if (phase.windows[target] != null && !simulation.isLost(origin) && !simulation.isLost(target)) {
            long found = phase.windows[target].local().getAtIndex(JAVA_LONG, origin);
            check(
                    target,
                    found == phase.issued[origin][target],
                    "a confirmed operation from " + origin + " lost or doubled");
        }
    }

    private void closeWindow(Phase phase, int self) {
        Window window = phase.windows[self];
        phase.windows[self] = null;
        if (window != null) {
            window.close();
        }
    }

    private void requireAgreement() {
        List<Integer> living = IntStream.range(0, size)
                .filter(rank -> !simulation.isLost(rank))
                .boxed()
                .toList();
        for (Phase phase : living.isEmpty() ? new Phase[0] : phases) {
            Verdict first = phase.verdicts.get(living.getFirst());
            for (int rank : living) {
                assertEquals(first, phase.verdicts.get(rank), "survivors disagree");
                assertTrue(phase.votes.get(rank) || !first.agreed, "a survivor's vote was lost");
            }
            assertTrue(first.survivors.containsAll(living), "a survivor was left out");
        }
    }

    private void check(int rank, boolean holds, String fault) {
        assertTrue(holds || simulation.isLost(rank), fault);
    }
}
