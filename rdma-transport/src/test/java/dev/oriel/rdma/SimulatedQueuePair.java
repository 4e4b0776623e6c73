package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.ffm.verbs.CardEvent;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.ffm.verbs.generated.ibv_send_wr;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;

/**
 * A reliable connection that takes every liberty that verbs allows.
 *
 * <ul>
 *   <li>A send slot is free only once a later signalled completion has been polled.
 *   <li>A source is read late, and a write completes before it is visible. It lands with the next read, send or atomic
 *       on this pair, or long after.
 *   <li>Writes and sends overtake reads and atomics.
 *   <li>Small results reach memory only when their completion is polled.
 *   <li>Atomics are plain loads and stores, and a failed compare-and-swap stores too.
 * </ul>
 */
final class SimulatedQueuePair implements QueuePair {
    enum Status {
        SUCCESS,
        FLUSHED,
        LOCAL_PROTECTION_ERROR,
        REMOTE_ACCESS_ERROR,
        RETRIES_EXCEEDED
    }

    private enum State {
        INIT,
        READY,
        ERROR
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record LateWrite(long address, byte[] data) {}

    /** A status's code is its index. */
    static final List<Status> STATUSES = List.of(Status.values());

    private static final int SMALL_RESULT_BYTES = 32;
    private static final int STEPS_UNTIL_RETRIES_END = 300;
    private static final int MEAN_STEPS_TO_LAND = 40;

    /** Of a longer write only the end is late, so that the card's memory stays bounded. */
    private static final int MAX_LATE_BYTES = 64 * 1024;

    private static final int MAX_LATE_WRITES = 256;

    private final SimulatedFabric fabric;
    private final SimulatedCard card;
    private final int number;
    private final int depth;
    private final int gatherEntries;
    private final int inlineBytes;
    private final ArrayDeque<SimulatedRequest> unsent = new ArrayDeque<>();
    private final ArrayDeque<SimulatedRequest> unanswered = new ArrayDeque<>();
    private final ArrayDeque<SimulatedRequest> uncompleted = new ArrayDeque<>();
    private final ArrayDeque<LateWrite> lateWrites = new ArrayDeque<>();
    private State state = State.INIT;
    private QueuePair.Path path;
    private long slotsTaken;
    private long slotsCompleted;
    private long slotsFreed;
    private int unacknowledgedSteps;
    private boolean lastWasWrite;

    SimulatedQueuePair(SimulatedFabric fabric, SimulatedCard card, int depth, int gatherEntries, int inlineBytes) {
        this.fabric = fabric;
        this.card = card;
        this.depth = depth;
        this.gatherEntries = gatherEntries;
        this.inlineBytes = inlineBytes;
        number = fabric.nextNumber();
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public int inlineBytes() {
        return inlineBytes;
    }

    @Override
    public void connect(QueuePair.Path newPath) {
        fabric.runLocked(() -> {
            fabric.require(state == State.INIT, "a queue pair connected twice");
            fabric.require(newPath.readsInFlight() <= SimulatedCard.MAX_READS_IN_FLIGHT, "too many reads in flight");
            fabric.require(!newPath.isGlobal(), "a global route inside the subnet");
            path = newPath;
            state = State.READY;
        });
    }

    @Override
    public void post(WorkRequests requests) {
        fabric.runLocked(() -> {
            for (MemorySegment at = requests.head(); at.address() != 0; at = ibv_send_wr.next(at)) {
                accept(new SimulatedRequest(at));
            }
            if (state == State.ERROR) {
                flush(Status.FLUSHED);
            }
        });
    }

    private void accept(SimulatedRequest request) {
        if (!fabric.require(state != State.INIT, "a post before RTS")
                || !fabric.require(slotsTaken - slotsFreed < depth, "an overrun of a send queue")) {
            throw new Errno("ibv_post_send", Errno.ENOMEM);
        }
        fabric.require(request.entries.size() <= gatherEntries, "too many gather entries");
        fabric.require(request.entries.stream().allMatch(entry -> entry.bytes() > 0), "an empty gather entry");
        fabric.require(request.bytes <= fabric.maxMessageBytes, "a message longer than the port allows");
        fabric.require(request.bytes > 0 || !request.isRead(), "an empty read");
        fabric.require(
                request.inlineData == null || (request.bytes <= inlineBytes && !request.awaitsAnswer()),
                "an inline request of a wrong size or kind");
        fabric.require(
                !request.isAtomic() || (request.bytes == Long.BYTES && request.remoteAddress % Long.BYTES == 0),
                "a misaligned atomic");
        request.isSkipped =
                fabric.skipsReadsAfterWrites && lastWasWrite && request.isRead() && request.bytes == Long.BYTES;
        lastWasWrite = request.isWrite();
        slotsTaken++;
        unsent.add(request);
        uncompleted.add(request);
        card.onPost(request);
    }

    @Override
    public void fail() {
        fabric.runLocked(() -> flush(Status.FLUSHED));
    }

    @Override
    public void destroy() {
        fabric.runLocked(() -> {
            landWrites();
            card.forget(this);
        });
    }

    /** Does a random amount of work, and returns whether any is left. */
    boolean step() {
        if (!lateWrites.isEmpty() && fabric.random.nextInt(MEAN_STEPS_TO_LAND) == 0) {
            landWrites();
        }
        if (!uncompleted.isEmpty()) {
            SimulatedQueuePair peer = reachablePeer();
            if (peer != null) {
                for (int turns = fabric.random.nextInt(8); turns > 0 && state == State.READY; turns--) {
                    takeTurn(peer);
                }
            } else if (++unacknowledgedSteps > STEPS_UNTIL_RETRIES_END) {
                flush(Status.RETRIES_EXCEEDED);
            }
        }
        return !uncompleted.isEmpty() || !lateWrites.isEmpty();
    }

    void landWritesAt(SimulatedCard target) {
        if (path != null && path.lid() == target.lid) {
            landWrites();
        }
    }

    private SimulatedQueuePair reachablePeer() {
        SimulatedQueuePair peer = fabric.find(path.lid(), path.queuePair());
        if (peer == null
                || peer.state == State.ERROR
                || ((fabric.isPartitioned || card.isDown || peer.card.isDown) && peer.card != card)) {
            return null;
        }
        boolean matches = fabric.require(peer.state == State.READY, "a post before the peer's RTR")
                && fabric.require(
                        peer.path.queuePair() == number && peer.path.firstReceivedPacket() == path.firstSentPacket(),
                        "two ends that disagree");
        return matches ? peer : null;
    }

    private void takeTurn(SimulatedQueuePair peer) {
        SimulatedRequest next = unsent.peek();
        boolean answers = !unanswered.isEmpty() && (next == null || fabric.random.nextInt(3) == 0);
        if (answers) {
            answer(unanswered.remove(), peer.card);
        } else if (next != null && transmit(next, peer)) {
            unsent.poll();
        }
        while (!uncompleted.isEmpty() && uncompleted.peek().isExecuted) {
            complete(uncompleted.remove(), Status.SUCCESS);
        }
    }

    /** Returns false if the request has to wait. */
    private boolean transmit(SimulatedRequest request, SimulatedQueuePair peer) {
        if (request.awaitsAnswer()) {
            if (unanswered.size() == path.readsInFlight()) {
                return false;
            }
            if (!request.isSkipped) {
                landWrites();
            }
            return unanswered.add(request);
        }
        if (!request.isWrite() && peer.card.receives.isEmpty()) {
            return false;
        }
        if (mayExecute(request, peer.card)) {
            if (request.isWrite()) {
                write(request);
            } else {
                deliver(request, peer);
            }
        }
        return true;
    }

    private void write(SimulatedRequest request) {
        if (request.bytes > MAX_LATE_BYTES || lateWrites.size() == MAX_LATE_WRITES) {
            landWrites();
        }
        int earlyBytes = Math.max(0, request.bytes - MAX_LATE_BYTES);
        request.gather(0, SimulatedMemory.HOST.asSlice(request.remoteAddress, earlyBytes));
        lateWrites.add(new LateWrite(request.remoteAddress + earlyBytes, request.dataFrom(earlyBytes)));
    }

    private void deliver(SimulatedRequest request, SimulatedQueuePair peer) {
        landWrites();
        SimulatedCard.Receive receive = peer.card.receives.remove();
        if (fabric.require(request.bytes <= receive.bytes(), "a send longer than its receive")
                && peer.card.memory.allowsLocal(receive.localKey(), receive.address(), receive.bytes())) {
            store(receive.address(), request.dataFrom(0));
            peer.card.complete(new SimulatedCard.Completion(
                    peer.number, receive.id(), 0, request.bytes, request.immediate, () -> {}));
        }
    }

    private void answer(SimulatedRequest request, SimulatedCard target) {
        if (!mayExecute(request, target)) {
            return;
        }
        MemorySegment remote = SimulatedMemory.HOST.asSlice(request.remoteAddress, request.bytes);
        if (request.bytes > SMALL_RESULT_BYTES) {
            request.scatter(remote, 0);
            return;
        }
        request.resultInCompletion = remote.toArray(JAVA_BYTE);
        if (request.isAtomic()) {
            MemorySegment result = MemorySegment.ofArray(request.resultInCompletion);
            long old = result.get(JAVA_LONG_UNALIGNED, 0);
            remote.set(JAVA_LONG, 0, request.applyTo(old));
            result.set(JAVA_LONG_UNALIGNED, 0, fabric.swapsAtomicBytes ? Long.reverseBytes(old) : old);
        }
    }

    /** Checks the keys at the moment of use, and marks the request as done or fails the pair. */
    private boolean mayExecute(SimulatedRequest request, SimulatedCard target) {
        Card.Access needed = request.isRead() ? Card.Access.READ : Card.Access.ALL;
        if (!request.hasValidKeys(card.memory)) {
            flush(Status.LOCAL_PROTECTION_ERROR);
        } else if ((request.isWrite() || request.awaitsAnswer())
                && !target.memory.allowsRemote(request.remoteKey, request.remoteAddress, request.bytes, needed)) {
            flush(Status.REMOTE_ACCESS_ERROR);
        } else {
            request.isExecuted = true;
        }
        return request.isExecuted;
    }

    private void complete(SimulatedRequest request, Status status) {
        long slot = ++slotsCompleted;
        Runnable copyResult = () -> {
            if (status == Status.SUCCESS && request.resultInCompletion != null && request.hasValidKeys(card.memory)) {
                request.scatter(MemorySegment.ofArray(request.resultInCompletion), 0);
            }
        };
        if (!request.isSignalled && status == Status.SUCCESS) {
            copyResult.run();
            return;
        }
        card.complete(
                new SimulatedCard.Completion(number, request.id, STATUSES.indexOf(status), request.bytes, 0, () -> {
                    slotsFreed = slot;
                    copyResult.run();
                }));
    }

    /** Enters the error state. The oldest request gets the status; unsignalled ones complete too. */
    private void flush(Status first) {
        if (state != State.ERROR) {
            card.events.add(new CardEvent(CardEvent.Kind.QUEUE_PAIR_DRAINED, number, "last WQE reached"));
        }
        state = State.ERROR;
        unsent.clear();
        unanswered.clear();
        for (Status status = first; !uncompleted.isEmpty(); status = Status.FLUSHED) {
            complete(uncompleted.remove(), status);
        }
    }

    private void landWrites() {
        while (!lateWrites.isEmpty()) {
            LateWrite write = lateWrites.remove();
            store(write.address, write.data);
        }
    }

    private static void store(long address, byte[] data) {
        MemorySegment.copy(data, 0, SimulatedMemory.HOST, JAVA_BYTE, address, data.length);
    }
}
