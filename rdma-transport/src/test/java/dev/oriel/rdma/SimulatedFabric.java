package dev.oriel.rdma;

import dev.oriel.Route;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A network of strict NICs in one JVM, beneath the real RDMA transport. It does what a real NIC may do and Soft-RoCE
 * never does: see {@link SimulatedQueuePair}. The NICs differ, see {@link NicModel}. A seed drives all of it.
 *
 * <p>Every NIC's state is guarded by one lock.
 */
public final class SimulatedFabric {
    /** A thread of this name overflows its stack before it enters a NIC and not inside, as with a native call. */
    public static final String SHORT_OF_STACK = "short of stack";

    private static final long MAX_PAUSE_NANOS = 400_000;

    /** Holds for every NIC. A test may change it before it opens a transport, like the fields that follow. */
    public long lockableBytes = Long.MAX_VALUE;

    /** Longer packets between different NICs are lost. */
    public int switchMtuBytes = 4096;

    /** Whether all packets between different NICs are lost. */
    public volatile boolean isPartitioned;

    long maxMessageBytes = 1 << 30;
    int maxCompletions = 4_194_303;
    int nicsPerHost = 1;
    HostFiles files = new HostFiles(Path.of("/dev/null"));

    final ReentrantLock lock = new ReentrantLock();
    final SplittableRandom random;
    final List<SimulatedNic> nics = new CopyOnWriteArrayList<>();

    private final long seed;
    private final boolean hasOwnThread;
    private final Condition hasWork = lock.newCondition();
    private final List<String> violations = new CopyOnWriteArrayList<>();
    private final List<MemorySegment> unpinnable = new CopyOnWriteArrayList<>();
    private final Map<Integer, NicModel> models = new ConcurrentHashMap<>();
    private final AtomicInteger numbers = new AtomicInteger();
    private boolean isRunning;
    private boolean isIdle;

    /** The NICs work at any time, on a thread of their own as well as inside calls. */
    public SimulatedFabric(long seed) {
        this(seed, true);
    }

    private SimulatedFabric(long seed, boolean hasOwnThread) {
        this.seed = seed;
        this.hasOwnThread = hasOwnThread;
        random = new SplittableRandom(seed);
    }

    /** The NICs work only inside calls, anyone's, so that a test with a single thread replays. */
    public static SimulatedFabric replayable(long seed) {
        return new SimulatedFabric(seed, false);
    }

    /** The NIC of a rank. */
    public NicModel nicOf(int rank) {
        return nicOf(rank, 0);
    }

    NicModel nicOf(int rank, int index) {
        return models.computeIfAbsent(lidOf(rank, index), lid -> new NicModel(new SplittableRandom(seed << 16 | lid)));
    }

    /** Makes registering any part of some memory fail with EFAULT, as a writable mapping of a file does. */
    public void refuseToPin(MemorySegment memory) {
        unpinnable.add(memory);
    }

    /** Gives each rank a host with NICs of its own. */
    public TransportProvider provider() {
        return new TransportProvider() {
            @Override
            public Route route() {
                return Route.RDMA;
            }

            @Override
            public Optional<Transport> open(TransportContext context) {
                return new RdmaProvider(hostOf(context.rank()), files).open(context);
            }
        };
    }

    /** Fails if a queue was overrun, a key was bad, or any other rule of verbs was broken. */
    public void assertHealthy() {
        if (!violations.isEmpty()) {
            throw new AssertionError("the simulated NIC of seed %d saw: %s".formatted(seed, violations));
        }
    }

    /** The number of memory regions on all NICs. */
    public int registrations() {
        return locked(() -> nics.stream().mapToInt(nic -> nic.memory.count()).sum());
    }

    /** The number of RDMA writes and reads posted on the NICs that are open. */
    long writesAndReads() {
        return locked(() -> nics.stream().mapToLong(nic -> nic.writesAndReads).sum());
    }

    Verbs hostOf(int rank) {
        return new Host(rank);
    }

    boolean require(boolean rule, String violation) {
        if (!rule && violations.size() < 10) {
            violations.add(violation);
        }
        return rule;
    }

    boolean mayPin(long address, long bytes) {
        return unpinnable.stream()
                .noneMatch(memory -> memory.scope().isAlive()
                        && address < memory.address() + memory.byteSize()
                        && memory.address() < address + bytes);
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }

    /** A number for a queue pair or a key. All differ, so that one cannot pass for another. */
    int nextNumber() {
        return numbers.incrementAndGet();
    }

    <T> T locked(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    void runLocked(Runnable action) {
        enter();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    private void enter() {
        if (Thread.currentThread().getName().equals(SHORT_OF_STACK) && !lock.isHeldByCurrentThread()) {
            var _ = descend(600);
        }
        lock.lock();
    }

    private static int descend(int frames) {
        return frames == 0 ? 0 : 1 + descend(frames - 1);
    }

    SimulatedQueuePair find(QueuePair.Path path) {
        long lid = path.isGlobal() ? path.gid().interfaceId() & 0xFFFF : path.lid();
        for (SimulatedNic nic : nics) {
            SimulatedQueuePair pair = nic.lid == lid ? nic.queuePair(path.queuePair()) : null;
            if (pair != null) {
                return pair;
            }
        }
        return null;
    }

    /** Lets some NIC work, whoever's call this is. */
    void stepAnyNic() {
        nics.get(random.nextInt(nics.size())).step();
    }

    void onPost() {
        if (hasOwnThread && !isRunning) {
            isRunning = true;
            Thread.ofPlatform().name("simulated NICs").daemon().start(() -> runLocked(this::runNics));
        }
        if (isIdle) {
            hasWork.signal();
        }
    }

    void forget(SimulatedNic nic) {
        nics.remove(nic);
        hasWork.signal();
    }

    private void runNics() {
        try {
            while (!nics.isEmpty()) {
                isIdle = true;
                for (SimulatedNic nic : nics) {
                    isIdle &= !nic.step();
                }
                if (isIdle) {
                    hasWork.await();
                    isIdle = false;
                }
                hasWork.awaitNanos(random.nextLong(MAX_PAUSE_NANOS));
            }
        } catch (InterruptedException jobGivenUp) {
            // The next post starts another thread.
        }
        isRunning = false;
    }

    Port port(int number, int lid, NicModel model, boolean isActive) {
        Gid gid = model.isEthernet
                ? new Gid(0, Gid.Type.ROCE_V2, 0, 0xFFFF_0000_0000L | (long) model.addressPrefix << 16 | lid)
                : new Gid(0, Gid.Type.INFINIBAND, 0xFE80L << 48, lid);
        return new Port(
                number,
                isActive ? "active" : "down",
                isActive,
                model.isEthernet,
                model.isEthernet ? 0 : lid,
                model.mtu,
                Math.min(maxMessageBytes, model.maxMessageBytes),
                false,
                List.of(gid),
                model.isEthernet ? List.of() : List.of(0x7FFF, model.partitionKey));
    }

    /** LIDs with the top bit set catch a missing mask. */
    private static int lidOf(int rank, int index) {
        return 0x8000 + rank * 8 + index;
    }

    /** Its NICs are sim_0, sim_1 and so on. Only the second port of each is up. */
    private final class Host implements Verbs {
        private final int rank;

        Host(int rank) {
            this.rank = rank;
        }

        @Override
        public List<String> deviceNames() {
            return IntStream.range(0, nicsPerHost)
                    .mapToObj(index -> "sim_" + index)
                    .toList();
        }

        @Override
        public Device describe(String name) {
            int index = deviceNames().indexOf(name);
            NicModel model = nicOf(rank, index);
            List<Port> ports = List.of(port(1, 0, model, false), port(2, lidOf(rank, index), model, true));
            return new Device(name, maxCompletions, model.gatherEntries, model.readsInFlight, model.hasAtomics, ports);
        }

        @Override
        public Nic open(String name, int completions, int receives) {
            require(completions <= maxCompletions, "a completion queue larger than the device allows");
            int index = deviceNames().indexOf(name);
            SimulatedNic nic = new SimulatedNic(
                    SimulatedFabric.this, lidOf(rank, index), nicOf(rank, index), completions, receives);
            runLocked(() -> nics.add(nic));
            return nic;
        }

        @Override
        public long lockableBytes() {
            return lockableBytes;
        }
    }
}
