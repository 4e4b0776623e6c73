package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.bootstrap.Bootstrap;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.Transport;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A job of real engines whose threads, clock and network are a function of one seed. One rank runs at a time, until it
 * waits or sends. A killed rank freezes on the spot, and only some of what it had sent arrives.
 */
final class Simulation {
    private static final long TICK_NANOS = 1000;

    /** So many turns without a fragment moving or a program advancing are a hang. */
    private static final int IDLE_TURNS = 20_000;

    final SplittableRandom random;
    final int size;
    final SimulatedNetwork network;
    private final int[] hosts;
    private final Semaphore[] turns;
    private final Rank[] ranks;
    private final long[] stepsUntilDeath;
    private final BitSet dead = new BitSet();
    private final BitSet runnable = new BitSet();
    private final CompletableFuture<Void> outcome = new CompletableFuture<>();
    private long now;
    private int idleTurns;
    private boolean thawed;
    private Runnable onHang = this::failForHang;

    Simulation(long seed, int size) {
        this.size = size;
        random = new SplittableRandom(seed);
        network = new SimulatedNetwork(this);
        hosts = new int[size];
        int spread = random.nextInt(3);
        for (int rank = 1; rank < size; rank++) {
            hosts[rank] = random.nextInt(2) < spread ? rank : hosts[rank - 1];
        }
        turns = IntStream.range(0, size).mapToObj(_ -> new Semaphore(0)).toArray(Semaphore[]::new);
        ranks = new Rank[size];
        stepsUntilDeath = new long[size];
    }

    void separateHosts() {
        Arrays.setAll(hosts, rank -> rank);
    }

    /** Kills a rank at one of its next waits or sends. */
    void killAfter(int rank, long steps) {
        stepsUntilDeath[rank] = steps + 1;
    }

    /** Replaces failure as the answer to the next hang. */
    void onHang(Runnable answer) {
        onHang = answer;
    }

    boolean isDead(int rank) {
        return dead.get(rank);
    }

    BitSet dead() {
        return (BitSet) dead.clone();
    }

    void noteProgress() {
        idleTurns = 0;
    }

    /** Runs the program on each rank. At the end the dead thaw, cut off from everyone, and must end too. */
    void run(Consumer<Communicator> program) {
        runnable.set(0, size);
        for (int rank = 0; rank < size; rank++) {
            ranks[rank] = newRank(rank);
        }
        for (int rank = 0; rank < size; rank++) {
            int self = rank;
            Thread.startVirtualThread(() -> runRank(self, program));
        }
        turns[0].release();
        outcome.join();
    }

    /** A point at which a rank may die. */
    void step(int rank) {
        if (--stepsUntilDeath[rank] == 0) {
            dead.set(rank);
            runnable.clear(rank);
            network.cutOff(rank, true);
            passTurn();
            turns[rank].acquireUninterruptibly();
        }
    }

    private void runRank(int rank, Consumer<Communicator> program) {
        turns[rank].acquireUninterruptibly();
        try {
            ranks[rank].engine().runLocked(ranks[rank].contexts()::start);
            program.accept(ranks[rank].world(Settings.defaults()));
            ranks[rank].leaveJob(false);
            runnable.clear(rank);
            passTurn();
        } catch (RuntimeException | Error e) {
            outcome.completeExceptionally(new AssertionError("on rank " + rank + "; dead: " + dead, e));
        }
    }

    private void passTurn() {
        now += TICK_NANOS;
        if (++idleTurns > IDLE_TURNS) {
            Runnable answer = onHang;
            onHang = this::failForHang;
            idleTurns = 0;
            answer.run();
        }
        if (runnable.isEmpty() && !thawed) {
            thawed = true;
            Arrays.fill(stepsUntilDeath, 0);
            runnable.or(dead);
        }
        if (runnable.isEmpty()) {
            outcome.complete(null);
        } else if (!outcome.isDone()) {
            int next = runnable.nextSetBit(random.nextInt(size));
            turns[next >= 0 ? next : runnable.nextSetBit(0)].release();
        }
    }

    private void failForHang() {
        StringBuilder text = new StringBuilder("a hang; dead: " + dead + ", hosts: " + Arrays.toString(hosts));
        runnable.stream()
                .forEach(rank -> ranks[rank]
                        .engine()
                        .waits()
                        .describe(text.append("\nrank ").append(rank).append(": ")));
        outcome.completeExceptionally(new AssertionError(text));
    }

    private Rank newRank(int rank) {
        Transport transport = network.transportOf(rank);
        JobTopology placement = new JobTopology(rank, hosts, new BitSet(), new BitSet(), Optional.empty(), 2);
        Map<Route, Transport> transports = new EnumMap<>(Map.of(Route.SHARED_MEMORY, transport, Route.TCP, transport));
        Engine engine = new Engine(placement, transports, new Turns(rank));
        SharedMemory status = SharedMemory.create("simulation", StatusPage.BYTES);
        return new Rank(
                new Contexts(engine, Optional.empty(), _ -> {}),
                new NoLauncher(rank, size),
                status,
                SharedMemory.Handle.NONE,
                1024,
                false);
    }

    /** There are no agents: a simulated rank is always inside the library. */
    private final class Turns implements Scheduler {
        private final int rank;

        Turns(int rank) {
            this.rank = rank;
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public void yieldNow() {
            step(rank);
            passTurn();
            turns[rank].acquireUninterruptibly();
        }

        @Override
        public void park(long nanos) {
            yieldNow();
        }

        @Override
        public void unpark(Thread thread) {}

        @Override
        public Thread startAgent(String name, Runnable body) {
            return Thread.ofVirtual().unstarted(body);
        }
    }

    private record NoLauncher(int rank, int size) implements Bootstrap {
        @Override
        public List<byte[]> allGather(byte[] contribution) {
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
