package dev.oriel.progress;

import dev.oriel.transport.Transport;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The threads that wait inside a rank, and which of them has the right to poll. */
public final class Waits {
    private static final int NO_ONE = -1;
    private static final long IDLE_YIELD_NANOS = 4_000;
    private static final long TIME_SLICE_NANOS = 700_000;

    private final Engine engine;

    private final @Nullable Transport doorbell;

    /** The waits under way come first; the rest are kept for reuse. */
    private final List<Wait> pool = new ArrayList<>();

    /** The waits that have gone to sleep since the last traffic. */
    private final ArrayList<Wait> sleepers = new ArrayList<>();

    private final AtomicInteger callerPolls = new AtomicInteger();
    private @Nullable Listener listener;
    private int active;
    int asleep;
    private boolean sharesCore;
    /** The index of the wait that polls, until it yields, sleeps or ends. The agents poll when no caller does. */
    private int poller = NO_ONE;

    private volatile boolean hasSleepers;

    Waits(Engine engine, @Nullable Transport doorbell) {
        this.engine = engine;

        this.doorbell = doorbell;
    }

    /** Is told how long each wait for a rank took, unless it was very short. It runs in the waiter, under the lock. */
    public interface Listener {
        void onWaited(int rank, long nanos);
    }

    public void listen(Listener waited) {
        listener = waited;
    }

    void noteWaited(int rank, Wait wait) {
        if (listener != null) {
            listener.onWaited(rank, wait.lastedNanos());
        }
    }

    /** The waits under way. */
    public List<Wait> current() {
        return List.copyOf(pool.subList(0, active));
    }

    /** Names the waits under way, without allocating. */
    public void describe(StringBuilder text) {
        for (int i = 0; i < active; i++) {
            Wait wait = pool.get(i);
            wait.describe(text.append(i > 0 ? "; " : ""));
            if (wait.rank() >= 0) {
                text.append(" (rank ").append(wait.rank()).append(')');
            }
            text.append(", ")
                    .append(TimeUnit.NANOSECONDS.toSeconds(wait.lastedNanos()))
                    .append(" s");
        }
    }

    Wait begin(String what, int rank) {
        if (active == pool.size()) {
            // With room for every wait, going to sleep needs no heap.
            sleepers.ensureCapacity(active + 1);
            pool.add(new Wait(engine, active));
        }
        return pool.get(active++).begin(what, rank);
    }

    void end(Wait wait) {
        stopPolling(wait);
        Wait last = pool.get(--active);
        if (last != wait) {
            poller = poller == last.index ? wait.index : poller;
            last.index = wait.index;
            wait.index = active;
            pool.set(last.index, last);
            pool.set(active, wait);
        }
    }

    /** Whether spinning is harmless. It could keep the core from the awaited rank, or from this rank's threads. */
    boolean isAloneOnItsCore() {
        return active - asleep == 1 && !sharesCore;
    }

    /** A yield returns at once on an idle core, and after a time slice beside the JIT. In between, a rank ran. */
    void noteYield(long nanos) {
        sharesCore = nanos > IDLE_YIELD_NANOS && nanos < TIME_SLICE_NANOS;
    }

    boolean tryToPoll(Wait wait) {
        if (poller == NO_ONE) {
            poller = wait.index;
        }
        return poller == wait.index;
    }

    void stopPolling(Wait wait) {
        if (poller == wait.index) {
            poller = NO_ONE;
        }
    }

    void noteCallerPolling() {
        callerPolls.setOpaque(callerPolls.getPlain() + 1);
    }

    /** Needs no lock. */
    int callerPolls() {
        return callerPolls.getOpaque();
    }

    /** Needs no lock. */
    boolean hasSleepers() {
        return hasSleepers;
    }

    /**
     * Asks this host's ranks to wake this one after their next store. The caller must then test its condition again.
     */
    boolean armDoorbell() {
        boolean armed = doorbell == null || doorbell.arm();
        VarHandle.fullFence();
        return armed;
    }

    void handOverToAgents(Wait wait) {
        if (!wait.isListed) {
            sleepers.add(wait);
            wait.isListed = true;
        }
        hasSleepers = true;
        engine.endAgentsNaps();
    }

    void wakeSleepers() {
        if (hasSleepers) {
            hasSleepers = false;
            while (!sleepers.isEmpty()) {
                sleepers.removeLast().onTraffic();
            }
        }
    }

    /** Also wakes those that nap or ignore traffic. */
    void wakeAll() {
        for (int i = 0; i < active; i++) {
            pool.get(i).wake();
        }
    }
}
