package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.failure.LossListener;
import dev.oriel.failure.Timeouts;
import dev.oriel.failure.Vitals;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.transport.Transport;
import dev.oriel.wire.Topology;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.agrona.concurrent.IdleStrategy;

/**
 * A job of real engines, with their agents and heartbeats, whose threads, clock and network are a function of one seed.
 * Whenever a rank calls its transport or its scheduler, a fault may strike it.
 */
final class Simulation {
    static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(3);
    /** So long without a program advancing is a hang: several verdicts, one after another, take less. */
    private static final long HANG_NANOS = 10 * TIMEOUT_NANOS;

    private static final long LULL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Stands for any error of the JVM. */
    static final class InjectedError extends Error {
        InjectedError() {
            super("injected");
        }
    }

    private record Strike(long[] stepsLeft, int rank, Runnable fault) {}

    final SplittableRandom random;
    final int size;
    final int[] hosts;
    final SimulatedThreads threads;
    final SimulatedNetwork network;
    int eagerBytes = 1024;
    private final Rank[] ranks;
    private final List<Strike> strikes = new ArrayList<>();
    private final ArrayDeque<Runnable> inLulls = new ArrayDeque<>();
    /** The ranks that will do nothing more until the rest have ended. */
    private final BitSet frozen = new BitSet();

    private final BitSet ended = new BitSet();
    private final SortedMap<Integer, String> lost = new TreeMap<>();
    private final BitSet unheard = new BitSet();
    private long progressNanos;
    private Runnable onHang = this::failForHang;

    Simulation(long seed, int size) {
        this.size = size;
        random = new SplittableRandom(seed);
        threads = new SimulatedThreads(random, size, this::onTime);
        network = new SimulatedNetwork(this);
        hosts = new int[size];
        int spread = random.nextInt(4);
        for (int rank = 1; rank < size; rank++) {
            hosts[rank] = random.nextInt(2) < spread ? rank : hosts[rank - 1];
        }
        if (spread == 3) {
            fillHosts(Math.ceilDiv(size, random.nextInt(2, 4)));
        }
        ranks = new Rank[size];
    }

    /** Places the ranks as launchers do. */
    void fillHosts(int ranksEach) {
        Arrays.setAll(hosts, rank -> rank - rank % ranksEach);
    }

    void separateHosts() {
        Arrays.setAll(hosts, rank -> rank);
    }

    /** Runs a fault inside one of a rank's next calls to its transport or scheduler. */
    void strike(int rank, long steps, Runnable fault) {
        strikes.add(new Strike(new long[] {steps}, rank, fault));
    }

    /** The rank stops on the spot, and only some of what it had sent arrives. */
    void kill(int rank) {
        if (!frozen.get(rank) && !ended.get(rank)) {
            freeze(rank, "killed");
            network.endProcess(rank, true);
        }
    }

    /** The rank stops on the spot, and nothing says so. */
    void freeze(int rank, String cause) {
        lose(rank, cause);
        frozen.set(rank);
        threads.freeze(rank, SimulatedThreads.NEVER);
    }

    void pause(int rank, long nanos) {
        if (!frozen.get(rank)) {
            threads.freeze(rank, threads.now() + nanos);
        }
    }

    void lose(int rank, String cause) {
        lost.putIfAbsent(rank, cause);
    }

    /** The rank runs on, beyond a cut. What it concludes there about the others does not count. */
    void disregard(int rank) {
        lose(rank, "cut off");
        unheard.set(rank);
    }

    /** Whether the rank is beyond a cut, or runs again only so that its threads end. */
    boolean isDisregarded(int rank) {
        return unheard.get(rank);
    }

    boolean isLost(int rank) {
        return lost.containsKey(rank);
    }

    /** The ranks that were killed, left, or were taken for dead by anyone, with the causes. */
    SortedMap<Integer, String> losses() {
        return lost;
    }

    Engine engineOf(int rank) {
        return ranks[rank].contexts.engine();
    }

    int contextsOf(int rank) {
        return engineOf(rank).locked(() -> ranks[rank].contexts.all().size());
    }

    /** Replaces failure as the answer to the next hang. */
    void onHang(Runnable answer) {
        onHang = answer;
    }

    /** Runs the actions in turn, each once the programs have come as far as they can. */
    void inLulls(Runnable... actions) {
        inLulls.addAll(List.of(actions));
    }

    void noteProgress() {
        progressNanos = threads.now();
    }

    /** Runs the program on each rank. At the end the frozen thaw, cut off from everyone, and must end too. */
    void run(Consumer<Communicator> program) {
        Arrays.setAll(ranks, this::newRank);
        IntStream.range(0, size).forEach(rank -> threads.start(rank, () -> runRank(rank, program)));
        threads.runAll();
    }

    /** A point at which a fault may strike. */
    void step(int rank) {
        for (int i = strikes.size() - 1; i >= 0; i--) {
            if (strikes.get(i).rank == rank && strikes.get(i).stepsLeft[0]-- == 0) {
                strikes.remove(i).fault.run();
            }
        }
        threads.stopIfFrozen();
    }

    private void runRank(int self, Consumer<Communicator> program) {
        Rank rank = ranks[self];
        rank.contexts.engine().runLocked(rank.contexts::start);
        boolean failing = false;
        try {
            program.accept(rank.world());
        } catch (InjectedError | OrielException e) {
            if (e instanceof OrielException && !isLost(self)) {
                throw e;
            }
            lose(self, e.toString());
            failing = true;
        }
        try {
            rank.finish(failing);
        } catch (InjectedError | OrielException e) {
            if (e instanceof OrielException && !isLost(self)) {
                throw e;
            }
            lose(self, e.toString());
        }
        ended.set(self);
        noteProgress();
    }

    private void onTime(long nanos) {
        if (!frozen.isEmpty() && IntStream.range(0, size).allMatch(rank -> ended.get(rank) || frozen.get(rank))) {
            strikes.clear();
            frozen.stream().forEach(this::thaw);
            frozen.clear();
            noteProgress();
        } else if (!inLulls.isEmpty() && nanos - progressNanos > LULL_NANOS) {
            noteProgress();
            inLulls.remove().run();
        } else if (nanos - progressNanos > HANG_NANOS) {
            Runnable answer = onHang;
            onHang = this::failForHang;
            noteProgress();
            answer.run();
        }
    }

    private void thaw(int rank) {
        unheard.set(rank);
        engineOf(rank).lockFree.failure = new InjectedError();
        threads.freeze(rank, 0);
    }

    private void failForHang() {
        StringBuilder text = new StringBuilder("a hang; lost: " + lost + ", hosts: " + Arrays.toString(hosts));
        IntStream.range(0, size)
                .filter(rank -> !ended.get(rank))
                .forEach(rank -> engineOf(rank)
                        .waits()
                        .describe(text.append("\nrank ").append(rank).append(": ")));
        threads.fail(new AssertionError(text));
    }

    private Rank newRank(int rank) {
        Topology topology = new Topology(rank, hosts, hosts, new BitSet(), new BitSet(), true, 2);
        Map<Route, Transport> transports = new EnumMap<>(Route.class);
        IntStream.range(0, size)
                .filter(other -> other != rank)
                .mapToObj(topology::routeTo)
                .forEach(route -> transports.computeIfAbsent(route, _ -> network.newTransport(rank, route)));
        Contexts contexts = new Contexts(
                new Engine(topology, transports, new Turns(rank)),
                new Timeouts(TIMEOUT_NANOS, 2 * TIMEOUT_NANOS),
                new Processes(rank),
                _ -> Vitals.State.UNKNOWN);
        SharedMemory status = SharedMemory.create("simulation", Tools.STATUS_PAGE_BYTES);
        return new Rank(contexts, new NoLauncher(rank, size), status, SharedMemory.Handle.NONE, eagerBytes, false);
    }

    /** As one rank sees them. */
    private final class Processes implements LossListener {
        private final int self;

        Processes(int self) {
            this.self = self;
        }

        @Override
        public void onLoss(int rank, String cause, boolean mustEnd) {
            if (!unheard.get(self)) {
                lose(rank, cause);
            }
            if (mustEnd && rank != self && hosts[rank] == hosts[self]) {
                kill(rank);
            }
        }

        @Override
        public boolean hasEnded(int rank) {
            return frozen.get(rank) || ended.get(rank);
        }
    }

    private final class Turns implements Scheduler {
        private final int rank;

        Turns(int rank) {
            this.rank = rank;
        }

        @Override
        public long nanoTime() {
            return threads.now();
        }

        @Override
        public void yieldNow() {
            step(rank);
            threads.yieldNow();
        }

        @Override
        public void park(long nanos) {
            step(rank);
            threads.park(nanos);
        }

        @Override
        public void idle(IdleStrategy backoff) {
            park(200_000);
        }

        @Override
        public void unpark(Thread thread) {
            threads.wake(thread, threads.now());
        }

        @Override
        public Thread startAgent(String name, Runnable body) {
            return threads.start(rank, body);
        }

        @Override
        public void join(Thread agent) {
            while (threads.isRunning(agent)) {
                threads.park(1_000_000);
            }
        }
    }

    private record NoLauncher(int rank, int size) implements Bootstrap {
        @Override
        public IntFunction<byte[]> exchange(byte[] contribution) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void finish() {}

        @Override
        public void abort(int exitStatus) {
            throw new UnsupportedOperationException();
        }
    }
}
