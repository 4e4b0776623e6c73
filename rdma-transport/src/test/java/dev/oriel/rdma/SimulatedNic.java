package dev.oriel.rdma;

import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_WC_SUCCESS;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.NicEvent;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.generated.ibv_wc;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Condition;

/** A simulated NIC's shared queues. */
final class SimulatedNic implements Nic {
    private static final int MAX_DEPTH = 32_768;
    private static final int STEPS_BEFORE_NAP = 64;
    private static final long NAP_NANOS = 500_000;

    record Receive(long id, long address, int bytes, int lkey) {}

    /** Its action runs when it is polled. */
    record Completion(int queuePair, long id, int status, int bytes, int immediate, Runnable onPoll) {}

    final int lid;
    final NicModel model;
    final SimulatedMemory memory;
    final ArrayDeque<Receive> receives = new ArrayDeque<>();
    final Queue<NicEvent> events = new ConcurrentLinkedQueue<>();
    final List<SimulatedQueuePair> pairs = new ArrayList<>();
    long writesAndReads;
    volatile boolean isDown;

    private final SimulatedFabric fabric;
    private final int maxCompletions;
    private final int maxReceives;
    private final ArrayDeque<Completion> completions = new ArrayDeque<>();
    private final Condition activity;
    private boolean isArmed;
    private boolean isWoken;

    SimulatedNic(SimulatedFabric fabric, int lid, NicModel model, int maxCompletions, int maxReceives) {
        this.fabric = fabric;
        this.lid = lid;
        this.model = model;
        this.maxCompletions = maxCompletions;
        this.maxReceives = maxReceives;
        activity = fabric.lock.newCondition();
        memory = new SimulatedMemory(fabric, model);
    }

    @Override
    public Registration register(long address, long bytes, Access remote, boolean relaxed) {
        return fabric.locked(() -> memory.register(address, bytes, remote, relaxed));
    }

    @Override
    public QueuePair createQueuePair(int port, int partitionIndex, int depth, int gatherEntries, int inlineBytes) {
        fabric.require(port == 2, "a port that is down");
        fabric.require(partitionIndex == (model.isEthernet ? 0 : 1), "a partition of limited members");
        fabric.require(depth <= MAX_DEPTH && gatherEntries <= model.gatherEntries, "a queue pair past the limits");
        return fabric.locked(() -> {
            if (pairs.size() == model.maxQueuePairs) {
                throw new Errno("ibv_create_qp", Errno.ENOMEM);
            }
            pairs.add(new SimulatedQueuePair(
                    fabric, this, depth, gatherEntries, Math.min(inlineBytes, model.inlineBytes)));
            return pairs.getLast();
        });
    }

    @Override
    public void postReceive(long id, long address, int bytes, int lkey) {
        fabric.runLocked(() -> {
            fabric.require(receives.size() < maxReceives, "an overrun of the shared receive queue");
            receives.add(new Receive(id, address, bytes, lkey));
        });
    }

    @Override
    public int poll(Completions into) {
        return fabric.locked(() -> {
            step();
            if (fabric.oneIn(4)) {
                fabric.stepAnyNic();
            }
            int count = Math.min(completions.size(), Completions.CAPACITY);
            for (int i = 0; i < count; i++) {
                Completion completion = completions.remove();
                completion.onPoll.run();
                MemorySegment entry = into.entry(i).fill((byte) -1);
                ibv_wc.wr_id(entry, completion.id);
                ibv_wc.qp_num(entry, completion.queuePair);
                ibv_wc.status(entry, completion.status);
                if (completion.status == IBV_WC_SUCCESS()) {
                    ibv_wc.byte_len(entry, completion.bytes);
                    ibv_wc.imm_data(entry, completion.immediate);
                }
            }
            return count;
        });
    }

    @Override
    public Port queryPort(int number) {
        return fabric.port(number, lid, model, !isDown);
    }

    @Override
    public String describeStatus(int status) {
        return SimulatedQueuePair.STATUSES.get(status).name();
    }

    @Override
    public void requestNotification() {
        fabric.runLocked(() -> isArmed = true);
    }

    @Override
    public void await(long timeoutNanos) {
        long start = System.nanoTime();
        fabric.runLocked(() -> {
            try {
                for (int steps = 0; !isWoken && System.nanoTime() - start < timeoutNanos; steps++) {
                    if (!step()) {
                        steps = 0;
                        activity.awaitNanos(timeoutNanos - (System.nanoTime() - start));
                    } else if (steps > STEPS_BEFORE_NAP) {
                        activity.awaitNanos(NAP_NANOS);
                    }
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            isWoken = false;
        });
    }

    @Override
    public void wake() {
        fabric.runLocked(() -> {
            isWoken = true;
            activity.signal();
        });
    }

    @Override
    public NicEvent nextEvent() {
        return events.poll();
    }

    @Override
    public void close() {
        fabric.runLocked(() -> {
            fabric.require(pairs.isEmpty() && memory.count() == 0, "a NIC closed with queue pairs or regions");
            fabric.forget(this);
        });
    }

    void onPost(SimulatedRequest request) {
        writesAndReads += request.isWrite() || request.isRead() ? 1 : 0;
        activity.signal();
        fabric.onPost();
    }

    void complete(Completion completion) {
        fabric.require(completions.size() < maxCompletions, "an overrun of the completion queue");
        completions.add(completion);
        if (isArmed) {
            isArmed = false;
            wake();
        }
    }

    /** A store has been left on its way to this NIC's memory. */
    void onLateStore() {
        activity.signal();
    }

    /** As mlx5 does, this discards the pair's completions, and with them the receive buffers that they name. */
    void forget(SimulatedQueuePair pair) {
        fabric.require(pairs.remove(pair), "a queue pair destroyed twice");
        completions.removeIf(completion -> completion.queuePair == pair.number());
    }

    SimulatedQueuePair queuePair(int number) {
        for (SimulatedQueuePair pair : pairs) {
            if (pair.number() == number) {
                return pair;
            }
        }
        return null;
    }

    /** Returns whether there is more to do. */
    boolean step() {
        boolean busy = memory.landSome();
        for (int i = 0; i < pairs.size(); i++) {
            busy |= pairs.get(i).step();
        }
        return busy;
    }
}
