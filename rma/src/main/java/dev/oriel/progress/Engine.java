package dev.oriel.progress;

import dev.oriel.RankFailedException;
import dev.oriel.Route;
import dev.oriel.ffm.jdk.ConfinedViews;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.linux.Reserve;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import dev.oriel.wire.Channels;
import dev.oriel.wire.Counters;
import dev.oriel.wire.Topology;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One rank's lock and polling. The getters need no lock, but most of the objects that they return do. */
public final class Engine {
    private static final long DRAIN_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int POLLS_PER_SIDE_POLL = 256;
    private static final long TICK_NANOS = 100_000_000;
    private static final int RANKS_PER_CPU_PER_TICK = 32;

    /** The section of code that changes shared memory without the lock, as an accumulate on this host does. */
    public final Section lockFree;

    private final Topology topology;
    private final Scheduler scheduler;
    private final EngineLock lock;
    private final Supplier<@Nullable Void> yielding;
    private final Transport[] transports;
    private final @Nullable Transport sideTransport;
    private final Agent[] agents;
    private final Channels channels;

    private final Registry registry;
    private final Waits waits;

    private final Reserve reserve = new Reserve(Linux::close);
    private final ConfinedViews confinedViews = new ConfinedViews();
    private final PeerBlocks peerBlocks = new PeerBlocks();
    private final HelperThreads helpers = new HelperThreads(this);
    private final List<Task> tasks = new ArrayList<>();
    private final List<Runnable> tickListeners = new ArrayList<>();
    /** The pending requests that have a future. No thread waits for them, so {@link #halt} must fail them. */
    final Set<PendingRequest> withFutures = new LinkedHashSet<>();

    private final AtomicBoolean shuttingDown = new AtomicBoolean();
    private @Nullable Receiver receiver;
    private Consumer<Throwable> stopAfterFailure = _ -> {};
    private @Nullable String causeOfStop;
    private int polls;
    private int memoryWatchers;
    private volatile boolean halted;

    public Engine(Topology topology, Map<Route, Transport> transports, Scheduler scheduler) {
        this.topology = topology;
        this.scheduler = scheduler;
        this.transports = transports.values().toArray(new Transport[0]);
        sideTransport = transports.containsKey(Route.RDMA) ? transports.get(Route.TCP) : null;
        lock = new EngineLock(scheduler);
        lockFree = lock.inner;
        yielding = () -> {
            scheduler.yieldNow();
            return null;
        };
        channels = new Channels(topology, transports, this::rouseAgents);
        registry = new Registry(this, (DirectTransport) transports.get(Route.RDMA));
        waits = new Waits(this, transports.get(Route.SHARED_MEMORY));
        agents = new Agent[this.transports.length];
        for (int i = 0; i < agents.length; i++) {
            agents[i] = new Agent(this, this.transports[i], i == 0);
        }
    }

    /** Starts the agents. {@code stop} runs after a {@link Section} has failed, and must end with {@link #halt}. */
    public void start(Receiver dispatcher, Consumer<Throwable> stop) {
        stopAfterFailure = stop;
        receiver = dispatcher;
        for (Agent agent : agents) {
            agent.start();
        }
    }

    /** Begins a section. If an earlier one has failed, this first stops the rank. */
    public Section lock() {
        Section section = lock.lock();
        try {
            stopIfFailed();
            return section;
        } catch (RuntimeException | Error leftToTheNextThread) {
            section.failure = leftToTheNextThread;
            unlock(section);
            throw leftToTheNextThread;
        }
    }

    public void unlock(Section section) {
        lock.unlock(section);
    }

    public void runLocked(Runnable work) {
        var _ = locked(work, Engine::run);
    }

    public <T extends @Nullable Object> T locked(Supplier<T> work) {
        return locked(work, Supplier::get);
    }

    /** Runs a section. With a function that captures nothing, it allocates nothing. */
    public <A, T extends @Nullable Object> T locked(A argument, Function<A, T> work) {
        Section section = lock();
        try {
            return work.apply(argument);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            unlock(section);
        }
    }

    /** Makes the next section stop the rank. Needs no lock. */
    void noteFailure(RuntimeException bug) {
        if (!hasFailed()) {
            lockFree.failure = bug;
            log(Level.ERROR, "failed to make progress", bug);
        }
    }

    boolean hasFailed() {
        return lockFree.failure != null;
    }

    private void stopIfFailed() {
        Throwable failure = lockFree.failure;
        if (failure != null && !halted) {
            reserve.release();
            stopAfterFailure.accept(failure);
        }
    }

    private static @Nullable Void run(Runnable work) {
        work.run();
        return null;
    }

    /** Takes one step of progress on a caller's thread, and returns 0 if there was nothing to do. */
    public int poll() {
        waits.noteCallerPolling();
        // A poll of TCP costs as much as an RDMA write, so it is rare while TCP only carries RDMA's side channels.
        boolean skipsSide = !channels.routesByTcp() && ++polls % POLLS_PER_SIDE_POLL != 0;
        return advanceExcept(skipsSide ? sideTransport : null);
    }

    int advance() {
        return advanceExcept(null);
    }

    private int advanceExcept(@Nullable Transport skipped) {
        Receiver dispatcher = receiver;
        if (halted || hasFailed() || dispatcher == null) {
            return 0;
        }
        try {
            return advance(dispatcher, skipped);
        } catch (RuntimeException bug) {
            // A record may be half applied, and would be delivered again.
            noteFailure(bug);
            stopIfFailed();
            return 1;
        } catch (Error e) {
            // This is recorded at once, since a finally block on the way out may poll.
            lockFree.failure = e;
            throw e;
        }
    }

    private int advance(Receiver dispatcher, @Nullable Transport skipped) {
        int work = channels.pushAll();
        for (Transport transport : transports) {
            if (!transport.equals(skipped) && !halted) {
                work += transport.poll(dispatcher);
            }
        }
        work += channels.pollLoopback(dispatcher);
        if (!tasks.isEmpty()) {
            work += advanceTasks();
        }
        work += channels.pushAll();
        if (work > 0) {
            waits.wakeSleepers();
        }
        return work;
    }

    /**
     * Runs the tasks once more before an agent sleeps, and tells whether one had work. A task may wait for a store by a
     * rank on this host, and a store just before the doorbell was armed has woken no one.
     */
    boolean retryTasks() {
        boolean worked = advanceTasks() > 0;
        if (worked) {
            waits.wakeSleepers();
        }
        return worked;
    }

    private int advanceTasks() {
        int work = 0;
        int kept = 0;
        // By index, since a task may add others.
        for (int i = 0; i < tasks.size(); i++) {
            Task task = tasks.get(i);
            int result = task.advance();
            work += Math.abs(result);
            if (result != Task.DONE) {
                tasks.set(kept++, task);
            }
        }
        while (tasks.size() > kept) {
            tasks.removeLast();
        }
        return work;
    }

    public void addTask(Task task) {
        tasks.add(task);
        rouseAgents();
    }

    /** Notes that a task begins or ends a wait for a NIC's write. That wakes no one, so the agent must keep looking. */
    public void watchMemory(boolean begins) {
        memoryWatchers += begins ? 1 : -1;
        rouseAgents();
    }

    boolean watchesMemory() {
        return memoryWatchers > 0;
    }

    /** Runs the listener ten times a second, under the lock. */
    public void onTick(Runnable listener) {
        tickListeners.add(listener);
    }

    /** Ticks are rarer where hundreds of ranks share a CPU, which they would otherwise fill. */
    public long tickNanos() {
        return TICK_NANOS * Math.ceilDiv(topology.ranksPerCpu(), RANKS_PER_CPU_PER_TICK);
    }

    void tick() {
        reserve.refill();
        peerBlocks.tick();
        for (Transport transport : transports) {
            transport.tick();
        }

        for (int i = 0; i < tickListeners.size(); i++) {
            tickListeners.get(i).run();
        }
    }

    /**
     * Starts a wait, for try-with-resources around a loop that tests its condition, throws if that can no longer come
     * true, and pauses.
     *
     * @param what a constant that ends the sentence "waits for ..."
     * @param rank the rank in the job that it depends on, or a negative number
     */
    public Wait await(String what, int rank) {
        return waits.begin(what, rank);
    }

    /** Lets a thread that wants the lock have it, in the course of a long call. */
    public void letOthersIn() {
        if (lock.isContended()) {
            yieldToOthers();
        }
    }

    void yieldToOthers() {
        var _ = callUnlocked(yielding);
    }

    /** Runs something slow, or a user's code, without the lock, so that the rank goes on serving. */
    public void unlocked(Runnable work) {
        var _ = callUnlocked(() -> run(work));
    }

    public <T extends @Nullable Object> T callUnlocked(Supplier<T> work) {
        try {
            lock.suspend();
            return work.get();
        } finally {
            try {
                var _ = lock.lock();
            } catch (Error e) {
                // This is recorded at once, since this thread now unwinds without the lock.
                lockFree.failure = e;
                throw e;
            }
            stopIfFailed();
        }
    }

    /** Makes waiting threads test their conditions again, after a change that no poll has made. */
    public void wakeSleepers() {
        waits.wakeSleepers();
    }

    /** Wakes the agents that sleep in the kernel, so that they go on with work which a caller leaves behind. */
    public void rouseAgents() {
        for (Agent agent : agents) {
            agent.rouse();
        }
    }

    void endAgentsNaps() {
        for (Agent agent : agents) {
            agent.endNap();
        }
    }

    /** Waits a little for the queued records to be sent. */
    public void drain() {
        try (Wait wait = await("its last records to be sent", -1)) {
            while (!halted && !channels.areDrained() && !wait.hasLasted(DRAIN_NANOS)) {
                wait.pauseBriefly();
            }
        }
    }

    /**
     * Ends all progress at once. Each agent closes its own transport, since it may now be asleep inside it.
     *
     * @param cause why the rank has stopped, or null if its program has finished
     */
    public void halt(@Nullable String cause) {
        if (!halted) {
            causeOfStop = cause;
            halted = true;
            channels.forgetAll();
            for (Agent agent : agents) {
                agent.wake();
            }
            waits.wakeAll();
            if (!withFutures.isEmpty()) {
                List.copyOf(withFutures).forEach(PendingRequest::settle);
            }
        }
    }

    /** Drains, halts, and returns once the transports are closed. Called without the lock. */
    public void shutDown() {
        if (shuttingDown.getAndSet(true)) {
            return;
        }
        try {
            runLocked(this::drain);
        } finally {
            runLocked(() -> halt(null));
        }
        awaitAgents();
        helpers.stop();
        runLocked(() -> {
            reserve.release();
            peerBlocks.unmapAll();
            registry.finishReleases();
        });
    }

    /** Returns once the transports are closed. Called without the lock, after {@link #halt}. */
    void awaitAgents() {
        for (Agent agent : agents) {
            agent.stop();
        }
    }

    /** What a wait throws once the engine has halted. */
    RuntimeException haltedIn(Object awaited) {
        String text = "Rank " + rank() + " stopped while it waited for " + awaited;
        return causeOfStop != null
                ? new RankFailedException(rank(), text + ": " + causeOfStop)
                : new IllegalStateException(text);
    }

    /** Why this rank has stopped after an error or a verdict, or null if it has not. */
    public @Nullable String causeOfStop() {
        return causeOfStop;
    }

    /** Whether a caller waits for the agents to end. Needs no lock. */
    boolean isShuttingDown() {
        return shuttingDown.get();
    }

    /** Whether the engine has halted, because the rank has stopped or its program has finished. Needs no lock. */
    public boolean isHalted() {
        return halted;
    }

    /** Logs what this rank did or saw, as "Rank N event". */
    public void log(Level level, String event) {
        log(level, event, null);
    }

    public void log(Level level, String event, @Nullable Throwable cause) {
        System.getLogger("dev.oriel").log(level, "Rank " + rank() + " " + event, cause);
    }

    public int rank() {
        return topology.rank();
    }

    public Topology topology() {
        return topology;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public Channels channels() {
        return channels;
    }

    public Registry registry() {
        return registry;
    }

    public Waits waits() {
        return waits;
    }

    public Counters counters() {
        return channels.counters();
    }

    public Reserve reserve() {
        return reserve;
    }

    public PeerBlocks peerBlocks() {
        return peerBlocks;
    }

    public ConfinedViews confinedViews() {
        return confinedViews;
    }

    public HelperThreads helpers() {
        return helpers;
    }
}
