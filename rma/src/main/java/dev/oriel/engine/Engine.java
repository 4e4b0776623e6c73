package dev.oriel.engine;

import dev.oriel.Route;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Transport;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** One rank's lock and its step of progress. The getters need no lock; what they return mostly does. */
public final class Engine {
    private static final long DRAIN_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int POLLS_PER_SIDE_POLL = 64;

    private final Topology topology;
    private final Scheduler scheduler;
    private final EngineLock lock;
    private final Transport[] transports;
    private final @Nullable Transport sideTransport;
    private final Agent[] agents;
    private final Channels channels;
    private final Membership membership;
    private final Contexts contexts;
    private final Registry registry;
    private final Waits waits;
    private final Dispatcher dispatcher = new Dispatcher(this);
    private final Counters counters = new Counters();
    private final Loans loans = new Loans();
    private final List<Task> tasks = new ArrayList<>();
    private final List<Runnable> tickListeners = new ArrayList<>();
    private final AtomicBoolean stopping = new AtomicBoolean();
    private int polls;
    private volatile boolean stopped;
    private volatile boolean threwDeparture;

    /**
     * Creates an engine that owns the transports.
     *
     * @param failureTimeout how long a rank may be silent; empty to suspect no one
     * @param processEnder ends a rank that was declared dead, if it runs on this machine
     */
    public Engine(
            Topology topology,
            Map<Route, Transport> transports,
            Scheduler scheduler,
            Optional<Duration> failureTimeout,
            IntConsumer processEnder) {
        this.topology = topology;
        this.scheduler = scheduler;
        this.transports = transports.values().toArray(new Transport[0]);
        sideTransport = transports.containsKey(Route.RDMA) ? transports.get(Route.TCP) : null;
        lock = new EngineLock(scheduler);
        channels = new Channels(this, topology.size(), transports);
        membership = new Membership(this, topology, failureTimeout, processEnder);
        contexts = new Contexts(this);
        registry = new Registry(this, (DirectTransport) transports.get(Route.RDMA));
        waits = new Waits(this, lock, transports.get(Route.SHARED_MEMORY));
        agents = new Agent[this.transports.length];
        for (int i = 0; i < agents.length; i++) {
            agents[i] = new Agent(this, this.transports[i], i == 0);
        }
    }

    /** Opens the ring of heartbeats and starts the agents. Called without the lock. */
    public void start() {
        lock();
        try {
            membership.repairRing();
        } finally {
            unlock();
        }
        for (Agent agent : agents) {
            agent.start();
        }
    }

    public void lock() {
        lock.lock();
    }

    public void unlock() {
        lock.unlock();
    }

    /** Takes one step of progress on a caller's thread, and returns 0 if there was nothing to do. */
    public int poll() {
        waits.noteCallerPolling();
        // Polling TCP takes system calls, each as long as an RDMA write. Side channels alone are not worth that.
        boolean skipsSide = !channels.routesByTcp() && ++polls % POLLS_PER_SIDE_POLL != 0;
        return advanceExcept(skipsSide ? sideTransport : null);
    }

    int advance() {
        return advanceExcept(null);
    }

    private int advanceExcept(@Nullable Transport skipped) {
        if (stopped) {
            return 0;
        }
        int work = channels.pushAll();
        for (Transport transport : transports) {
            if (!transport.equals(skipped)) {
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
     * Tells whether a task had work after all. It may wait for a store by a rank on this host, and a store just before
     * the doorbell was armed rang no one.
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

    /** Runs the listener ten times a second, under the lock. */
    public void onTick(Runnable listener) {
        tickListeners.add(listener);
    }

    void tick() {
        for (Transport transport : transports) {
            transport.tick(dispatcher);
        }
        membership.tick();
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
            lock.yieldToOthers();
        }
    }

    /** Runs something slow, or a user's code, without the lock, so that the rank goes on serving. */
    public void unlocked(Runnable work) {
        int held = lock.suspend();
        try {
            work.run();
        } finally {
            lock.resume(held);
        }
    }

    /** Makes waiting threads test their conditions again, after a change that no poll has made. */
    public void wakeSleepers() {
        waits.wakeSleepers();
    }

    /** Makes sure that work which a caller leaves behind goes on: an agent blocked in the kernel would not see it. */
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

    /** Delivers what it can of the last records, stops the agents and releases everything. Called without the lock. */
    public void stop() {
        if (stopping.getAndSet(true)) {
            return;
        }
        lock();
        try {
            try (Wait wait = await("its last records to leave", -1)) {
                while (!channels.all().stream().allMatch(Channel::isDrained) && !wait.hasLasted(DRAIN_NANOS)) {
                    wait.pauseBriefly();
                }
            }
            stopped = true;
            channels.all().forEach(Channel::forget);
            waits.wakeSleepers();
        } finally {
            unlock();
        }
        for (Agent agent : agents) {
            agent.stop();
        }
        lock();
        try {
            for (Transport transport : transports) {
                transport.close();
            }
            contexts.releaseAll();
            registry.finishReleases();
        } finally {
            unlock();
        }
    }

    /** Needs no lock. */
    public boolean isStopped() {
        return stopped;
    }

    void noteDepartureThrown() {
        threwDeparture = true;
    }

    /** Whether a call here has failed because another rank left. Needs no lock. */
    public boolean threwDeparture() {
        return threwDeparture;
    }

    public void log(Level level, String event) {
        log(level, event, null);
    }

    /** Logs what this rank did or saw, as "Rank N event". */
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

    public Membership membership() {
        return membership;
    }

    public Contexts contexts() {
        return contexts;
    }

    public Registry registry() {
        return registry;
    }

    public Waits waits() {
        return waits;
    }

    public Counters counters() {
        return counters;
    }

    public Loans loans() {
        return loans;
    }
}
