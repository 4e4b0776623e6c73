package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Window;
import dev.oriel.window.Internals;
import dev.oriel.window.path.MappedPath;
import java.util.BitSet;

/**
 * Beside its program, each rank has a thread that locks and accumulates on a window of its own. They contend in bursts,
 * which begin just before each fault.
 */
final class SecondThreads {
    private static final int ROUNDS = 3;
    private static final long MAX_HOLD_NANOS = 2_000_000;

    private final Simulation simulation;
    private final Window[] windows;
    private final Thread[] threads;
    /** By target. A rank that stops while it holds the lock stays here, since the lock must not pass on. */
    private final Integer[] exclusiveHolders;

    private final BitSet closing = new BitSet();

    SecondThreads(Simulation simulation) {
        this.simulation = simulation;
        windows = new Window[simulation.size];
        threads = new Thread[simulation.size];
        exclusiveHolders = new Integer[simulation.size];
    }

    /** Collective. A faster rank may meet its fault already, and this one then goes without a second thread. */
    void open(Communicator world) {
        try {
            windows[world.rank()] = world.duplicate().allocate(Long.BYTES);
        } catch (OrielException e) {
            assertTrue(LocalJob.isConsequence(e), e::toString);
        }
    }

    /** Returns in the middle of the burst. */
    void startBurst() {
        for (int rank = 0; rank < windows.length; rank++) {
            Window window = windows[rank];
            if (window != null && !isRunning(rank) && !simulation.isLost(rank)) {
                threads[rank] = simulation.threads.start(rank, () -> contend(window));
            }
        }
        simulation.threads.park(simulation.random.nextLong(ROUNDS * MAX_HOLD_NANOS));
    }

    /** The rank's program has thrown. Unless the rank has stopped, it now closes the window, which does release its locks. */
    void onException(int rank) {
        closing.set(rank, !simulation.engineOf(rank).isHalted());
    }

    void finish(int rank) {
        windows[rank] = null;
        while (isRunning(rank)) {
            simulation.threads.park(10_000_000);
        }
    }

    private boolean isRunning(int rank) {
        return threads[rank] != null && simulation.threads.isRunning(threads[rank]);
    }

    private void contend(Window window) {
        int self = window.rank();
        for (int round = 0; round < ROUNDS; round++) {
            // Mostly the first rank of its host, so that neighbours meet at its accumulate lock.
            int target = simulation.random.nextInt(4) > 0
                    ? simulation.hosts[self]
                    : simulation.random.nextInt(window.size());
            try {
                if (simulation.random.nextInt(5) == 0) {
                    addAlone(window, (target + 1) % window.size());
                } else {
                    try (var _ = window.lockShared(target)) {
                        add(window, target);
                    }
                }
            } catch (OrielException e) {
                assertTrue(LocalJob.isConsequence(e), e::toString);
            } catch (IllegalStateException | Simulation.InjectedError e) {
                // Its rank has stopped, or its program has closed the window on its way out.
                assertTrue(e instanceof Error || simulation.isLost(self), e::toString);
            }
        }
    }

    private void addAlone(Window window, int target) {
        try (var _ = window.lockExclusive(target)) {
            Integer holder = exclusiveHolders[target];
            check(window, target, holder == null || closing.get(holder), "the lock of a rank that stopped passed on");
            exclusiveHolders[target] = window.rank();
            try {
                add(window, target);
                window.flush(target);
            } finally {
                if (!simulation.engineOf(window.rank()).isHalted() && !closing.get(window.rank())) {
                    exclusiveHolders[target] = null;
                }
            }
        }
    }

    /** On mapped memory it takes an accumulate's own steps, so that it can lose its turn between the load and the store. */
    private void add(Window window, int target) {
        window.accumulate(target, 0, JAVA_LONG, 1, Op.SUM);
        if (Internals.pathTo(window, target) instanceof MappedPath path) {
            path.atomics().lock();
            try {
                long old = path.data().get(JAVA_LONG, 0);
                simulation.threads.park(simulation.random.nextLong(MAX_HOLD_NANOS));
                long found = path.data().get(JAVA_LONG, 0);
                path.data().set(JAVA_LONG, 0, old + 1);
                check(window, target, found == old, "an accumulate was lost");
            } finally {
                path.atomics().unlock();
            }
        }
    }

    private void check(Window window, int target, boolean holds, String fault) {
        assertTrue(holds || simulation.isLost(target) || simulation.isDisregarded(window.rank()), fault);
    }
}
