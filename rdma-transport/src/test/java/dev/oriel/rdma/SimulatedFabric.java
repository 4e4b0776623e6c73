package dev.oriel.rdma;

import dev.oriel.Route;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * An InfiniBand subnet of strict cards in one JVM, beneath the real RDMA transport. It does what mlx5 may do and
 * Soft-RoCE never does: see {@link SimulatedQueuePair}. A seed drives all delays; with a single thread, it replays.
 *
 * <p>Every card's state is guarded by one lock, which also makes the cards' atomics atomic among themselves.
 */
public final class SimulatedFabric {
    final ReentrantLock lock = new ReentrantLock();
    final SplittableRandom random;

    // What a test may change before it opens a transport.
    long maxMessageBytes = 1 << 30;
    int maxCompletions = 4_194_303;
    long lockableBytes = Long.MAX_VALUE;
    boolean swapsAtomicBytes;

    /** A mutation: an 8-byte read behind a write completes without reaching the peer, as if it were not there. */
    boolean skipsReadsAfterWrites;

    /** Whether packets between different cards are lost. */
    volatile boolean isPartitioned;

    final List<SimulatedCard> cards = new CopyOnWriteArrayList<>();

    private final long seed;
    private final List<String> violations = new CopyOnWriteArrayList<>();
    private final AtomicInteger numbers = new AtomicInteger();

    public SimulatedFabric(long seed) {
        this.seed = seed;
        random = new SplittableRandom(seed);
    }

    /** Gives each transport that it opens a card of its own. */
    public TransportProvider provider() {
        return new TransportProvider() {
            @Override
            public Route route() {
                return Route.RDMA;
            }

            @Override
            public Optional<Transport> open(TransportContext context) {
                return new RdmaProvider(new Host(nextNumber())).open(context);
            }
        };
    }

    /** Fails if a queue was overrun, a key was bad, or any other rule of verbs was broken. */
    public void assertHealthy() {
        if (!violations.isEmpty()) {
            throw new AssertionError("the simulated card of seed %d saw: %s".formatted(seed, violations));
        }
    }

    /** The number of memory regions on all cards. */
    public int registrations() {
        return locked(() -> cards.stream().mapToInt(card -> card.memory.count()).sum());
    }

    /** The number of RDMA writes and reads posted on the cards that are open. */
    long writesAndReads() {
        return locked(
                () -> cards.stream().mapToLong(card -> card.writesAndReads).sum());
    }

    boolean require(boolean rule, String violation) {
        if (!rule && violations.size() < 10) {
            violations.add(violation);
        }
        return rule;
    }

    /** A number for a LID, a queue pair or a key. All differ, so that one cannot pass for another. */
    int nextNumber() {
        return numbers.incrementAndGet();
    }

    <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void runLocked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    SimulatedQueuePair find(int lid, int queuePair) {
        for (SimulatedCard card : cards) {
            if (card.lid == lid) {
                return card.queuePair(queuePair);
            }
        }
        return null;
    }

    Port port(int number, int lid, boolean isActive) {
        List<Gid> gids = List.of(new Gid(0, Gid.Type.INFINIBAND, 0xFE80L << 48, lid));
        String state = isActive ? "active" : "down";
        return new Port(number, state, isActive, false, lid, 5, maxMessageBytes, false, gids, List.of(0x7FFF, 0xFFFF));
    }

    private final class Host implements Verbs {
        private final int lid;

        /** LIDs with the top bit set catch a missing mask. */
        Host(int number) {
            lid = 0x8000 + number % 0x4000;
        }

        @Override
        public List<String> deviceNames() {
            return List.of("sim_0");
        }

        @Override
        public Device describe(String name) {
            return new Device(
                    name,
                    maxCompletions,
                    SimulatedCard.MAX_GATHER_ENTRIES,
                    SimulatedCard.MAX_READS_IN_FLIGHT,
                    true,
                    List.of(port(1, 0, false), port(2, lid, true)));
        }

        @Override
        public Card open(String name, int completions, int receives) {
            require(completions <= maxCompletions, "a completion queue larger than the device allows");
            SimulatedCard card = new SimulatedCard(SimulatedFabric.this, lid, completions, receives);
            cards.add(card);
            return card;
        }

        @Override
        public long lockableBytes() {
            return lockableBytes;
        }
    }
}
