package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.NicEvent;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.ffm.verbs.generated.ibv_send_wr;
import dev.oriel.rdma.NicModel.Defect;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A reliable connection that takes every liberty that verbs allows.
 *
 * <ul>
 *   <li>A send slot is free only once a later signalled completion has been polled.
 *   <li>A source is read late. An acknowledgement may be lost, and then it is read again after the peer has the data.
 *   <li>A write completes before it is visible. It lands with the next read, send or atomic on this pair, or long
 *       after. Until then writes, and the parts of one, land in any order. On a NIC that has only relaxed rkeys, a
 *       send or an atomic does not make it land.
 *   <li>Writes, sends and atomics overtake reads and atomics, at times by far. A write also overtakes a send that has
 *       not been delivered. A read overtakes atomics, as it does where they cross PCIe.
 *   <li>A fenced request, and all behind it, waits until earlier reads and atomics have been answered.
 *   <li>Small results reach memory only when their completion is polled.
 *   <li>An atomic is a plain load, and a plain store that lands after its answer. A failed compare-and-swap stores too.
 *   <li>A bad key fails both ends, and a pair that fails may flush a receive that it had taken.
 * </ul>
 */
final class SimulatedQueuePair implements QueuePair {
    /** The first six have the codes of {@code enum ibv_wc_status}. */
    enum Status {
        SUCCESS,
        LOCAL_LENGTH_ERROR,
        LOCAL_OPERATION_ERROR,
        LOCAL_CONTEXT_ERROR,
        LOCAL_PROTECTION_ERROR,
        FLUSHED,
        REMOTE_ACCESS_ERROR,
        RETRIES_EXCEEDED
    }

    private enum State {
        INIT,
        READY,
        ERROR
    }

    /** A status's code is its index. */
    static final List<Status> STATUSES = List.of(Status.values());

    private static final int SMALL_RESULT_BYTES = 32;
    private static final int STEPS_UNTIL_RETRIES_END = 300;
    private static final int MAX_STEPS_TO_RETRY = 8;
    private static final int MAX_TURNS_HELD_BACK = 1000;
    private static final int EOPNOTSUPP = 95;

    /** Of a longer write only a part is late, so that the NIC's memory stays bounded. */
    private static final int MAX_LATE_BYTES = 64 * 1024;

    private final SimulatedFabric fabric;
    private final SimulatedNic nic;
    private final int number;
    private final int depth;
    private final int gatherEntries;
    private final int inlineBytes;
    private final ArrayDeque<SimulatedRequest> unsent = new ArrayDeque<>();
    private final List<SimulatedRequest> unanswered = new ArrayList<>();
    private final ArrayDeque<SimulatedRequest> uncompleted = new ArrayDeque<>();
    private State state = State.INIT;
    private QueuePair.Path path;
    private long slotsTaken;
    private long slotsCompleted;
    private long slotsFreed;
    private int unacknowledgedSteps;

    SimulatedQueuePair(SimulatedFabric fabric, SimulatedNic nic, int depth, int gatherEntries, int inlineBytes) {
        this.fabric = fabric;
        this.nic = nic;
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
        boolean isLoopback = (newPath.gid().interfaceId() & 0xFFFF) == nic.lid;
        if (!isLoopback) {
            nic.model.whileConnecting.run();
        }
        fabric.runLocked(() -> {
            fabric.require(state == State.INIT && nic.pairs.contains(this), "a queue pair connected twice or too late");
            fabric.require(newPath.readsInFlight() <= nic.model.readsInFlight, "too many reads in flight");
            fabric.require(newPath.mtu() <= nic.model.mtu, "an MTU above the port's");
            fabric.require(
                    newPath.isGlobal() == nic.model.isEthernet, "a global route inside the subnet, or none on RoCE");
            if (!isLoopback && nic.model.slowAddressLookups > 0) {
                nic.model.slowAddressLookups--;
                throw new Errno("ibv_modify_qp to RTR", Errno.ETIMEDOUT);
            }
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
            } else if (fabric.oneIn(8)) {
                step();
            }
        });
    }

    private void accept(SimulatedRequest request) {
        if (!fabric.require(state != State.INIT, "a post before RTS")
                || !fabric.require(slotsTaken - slotsFreed < depth, "an overrun of a send queue")) {
            throw new Errno("ibv_post_send", Errno.ENOMEM);
        }
        if (!fabric.require(!request.isAtomic() || nic.model.hasAtomics, "an atomic from a NIC that has none")) {
            throw new Errno("ibv_post_send", EOPNOTSUPP);
        }
        fabric.require(request.entries.size() <= gatherEntries, "too many gather entries");
        fabric.require(request.entries.stream().allMatch(entry -> entry.bytes() > 0), "an empty gather entry");
        fabric.require(
                request.bytes <= Math.min(fabric.maxMessageBytes, nic.model.maxMessageBytes),
                "a message longer than the port allows");
        fabric.require(request.bytes > 0 || !request.isRead(), "an empty read");
        fabric.require(
                request.inlineData == null || (request.bytes <= inlineBytes && !request.awaitsAnswer()),
                "an inline request of a wrong size or kind");
        fabric.require(
                !request.isAtomic() || (request.bytes == Long.BYTES && request.remoteAddress % Long.BYTES == 0),
                "a misaligned atomic");
        slotsTaken++;
        unsent.add(request);
        uncompleted.add(request);
        nic.onPost(request);
    }

    @Override
    public void fail() {
        fabric.runLocked(() -> flush(Status.FLUSHED));
    }

    @Override
    public void destroy() {
        fabric.runLocked(() -> nic.forget(this));
    }

    QueuePair.Path path() {
        return path;
    }

    /** Does a random amount of work, and returns whether any is left. */
    boolean step() {
        if (uncompleted.isEmpty()) {
            return false;
        }
        SimulatedQueuePair peer = reachablePeer();
        if (peer == null || isLostInTheSwitch(uncompleted.peek(), peer)) {
            if (++unacknowledgedSteps > STEPS_UNTIL_RETRIES_END) {
                flush(Status.RETRIES_EXCEEDED);
            }
        } else {
            for (int turns = fabric.random.nextInt(8); turns > 0 && state == State.READY; turns--) {
                takeTurn(peer);
            }
        }
        return !uncompleted.isEmpty();
    }

    private SimulatedQueuePair reachablePeer() {
        SimulatedQueuePair peer = fabric.find(path);
        if (peer == null || peer.state == State.ERROR) {
            return null;
        }
        if (peer.nic.lid != nic.lid
                && (fabric.isPartitioned
                        || nic.isDown
                        || peer.nic.isDown
                        || nic.model.network != peer.nic.model.network
                        || nic.model.partitionKey != peer.nic.model.partitionKey)) {
            return null;
        }
        boolean matches = fabric.require(peer.state == State.READY, "a post before the peer's RTR")
                && fabric.require(
                        peer.path.queuePair() == number
                                && peer.path.firstReceivedPacket() == path.firstSentPacket()
                                && peer.path.mtu() == path.mtu()
                                && peer.path.readsInFlight() >= path.readsInFlight(),
                        "two ends that disagree");
        return matches ? peer : null;
    }

    private boolean isLostInTheSwitch(SimulatedRequest request, SimulatedQueuePair peer) {
        return peer.nic.lid != nic.lid && Math.min(request.bytes, 128 << path.mtu()) > fabric.switchMtuBytes;
    }

    private void takeTurn(SimulatedQueuePair peer) {
        SimulatedRequest next = unsent.peek();
        if (!unanswered.isEmpty() && (next == null || fabric.oneIn(3))) {
            int any = fabric.random.nextInt(unanswered.size());
            int chosen = unanswered.get(any).isAtomic() ? any : indexOfFirstRead();
            if (unanswered.get(chosen).turnsHeldBack-- <= 0) {
                answer(unanswered.remove(chosen), peer);
            }
        } else if (next != null && (!next.isFenced || unanswered.isEmpty())) {
            SimulatedRequest chosen = next.awaitsAnswer() || !fabric.oneIn(4) ? next : writeThatOvertakes(next);
            if (transmit(chosen, peer)) {
                unsent.remove(chosen);
                holdBackOvertaken(chosen);
            }
        }
        while (!uncompleted.isEmpty() && isAcknowledged(uncompleted.peek())) {
            complete(uncompleted.remove(), Status.SUCCESS);
        }
    }

    private int indexOfFirstRead() {
        int index = 0;
        while (!unanswered.get(index).isRead()) {
            index++;
        }
        return index;
    }

    /**
     * The first write behind a send, unless a read, an atomic or a fence comes before that; else the request itself.
     */
    private SimulatedRequest writeThatOvertakes(SimulatedRequest next) {
        return unsent.stream()
                .takeWhile(request -> !request.awaitsAnswer() && !request.isFenced)
                .dropWhile(SimulatedRequest::isWrite)
                .filter(SimulatedRequest::isWrite)
                .findFirst()
                .orElse(next);
    }

    private void holdBackOvertaken(SimulatedRequest sent) {
        if (!unanswered.isEmpty() && unanswered.getFirst().isRead() != sent.isRead() && fabric.oneIn(16)) {
            unanswered.getFirst().turnsHeldBack = fabric.random.nextInt(MAX_TURNS_HELD_BACK);
        }
    }

    private boolean isAcknowledged(SimulatedRequest request) {
        if (request.stepsToRetry == 0) {
            return request.isExecuted;
        }
        // The peer ignores the duplicate, but the source is read for it.
        if (--request.stepsToRetry == 0 && !request.hasValidKeys(nic.memory)) {
            flush(Status.LOCAL_PROTECTION_ERROR);
        }
        return false;
    }

    /** Returns false if the request has to wait. */
    private boolean transmit(SimulatedRequest request, SimulatedQueuePair peer) {
        if (isLostInTheSwitch(request, peer)) {
            return false;
        }
        if (request.awaitsAnswer()) {
            if (unanswered.size() == path.readsInFlight()) {
                return false;
            }
            landWritesUnless(request.isRead() ? Defect.READ_PASSES_WRITE : Defect.ATOMIC_PASSES_WRITE, peer);
            return unanswered.add(request);
        }
        if (!request.isWrite() && peer.nic.receives.isEmpty()) {
            return false;
        }
        if (mayExecute(request, peer)) {
            if (request.isWrite()) {
                write(request, peer);
            } else {
                deliver(request, peer);
            }
            request.stepsToRetry = fabric.oneIn(8) ? 1 + fabric.random.nextInt(MAX_STEPS_TO_RETRY) : 0;
        }
        return true;
    }

    /** Leaves a few parts late, which are cut between words. */
    private void write(SimulatedRequest request, SimulatedQueuePair peer) {
        int start = 0;
        int end = request.bytes;
        if (request.bytes > MAX_LATE_BYTES) {
            start = wordAfter(request, fabric.random.nextBoolean() ? 0 : request.bytes - MAX_LATE_BYTES);
            end = wordAfter(request, start + MAX_LATE_BYTES);
            request.gather(0, SimulatedMemory.HOST.asSlice(request.remoteAddress, start));
            request.gather(end, SimulatedMemory.HOST.asSlice(request.remoteAddress + end, request.bytes - end));
        }
        for (int partsLeft = 3; start < end; partsLeft--) {
            int cut = partsLeft == 1 ? end : wordAfter(request, start + 1 + fabric.random.nextInt(end - start));
            byte[] data = request.data(start, cut);
            if (request.bytes > 128 << path.mtu() && isBroken(Defect.DAMAGES_WRITES, peer)) {
                data[0] ^= 1;
            }
            storeLate(false, request.remoteAddress + start, data, peer);
            start = cut;
        }
    }

    private static int wordAfter(SimulatedRequest request, int offset) {
        return (int) Math.min(request.bytes, offset + (-(request.remoteAddress + offset) & 7));
    }

    private void deliver(SimulatedRequest request, SimulatedQueuePair peer) {
        landWritesUnless(Defect.SEND_PASSES_WRITE, peer);
        if (!isBroken(Defect.READ_PASSES_ATOMIC, peer) && !peer.nic.model.refusesStrictRkeys) {
            peer.nic.memory.land(store -> store.origin() == this && store.isAtomic());
        }
        SimulatedNic.Receive receive = peer.nic.receives.remove();
        if (fabric.require(request.bytes <= receive.bytes(), "a send longer than its receive")
                && peer.nic.memory.allowsLocal(receive.lkey(), receive.address(), receive.bytes())) {
            SimulatedMemory.HOST
                    .asSlice(receive.address())
                    .copyFrom(MemorySegment.ofArray(request.data(0, request.bytes)));
            peer.nic.complete(new SimulatedNic.Completion(
                    peer.number, receive.id(), 0, request.bytes, request.immediate, () -> {}));
        }
    }

    private void answer(SimulatedRequest request, SimulatedQueuePair peer) {
        if (!mayExecute(request, peer)) {
            return;
        }
        MemorySegment remote = SimulatedMemory.HOST.asSlice(request.remoteAddress, request.bytes);
        if (request.isAtomic()) {
            request.resultInCompletion = applyAtomic(request, remote, peer);
            return;
        }
        if (!isBroken(Defect.READ_PASSES_ATOMIC, peer)) {
            peer.nic.memory.land(store -> store.origin() == this && store.isAtomic());
        }
        if (peer.nic.model.refusesStrictRkeys) {
            landWrites(peer);
        }
        if (request.bytes <= SMALL_RESULT_BYTES) {
            request.resultInCompletion = remote.toArray(JAVA_BYTE);
        } else if (request.bytes > ProbeRegion.BYTES && isBroken(Defect.DAMAGES_READS, peer)) {
            byte[] data = remote.toArray(JAVA_BYTE);
            data[fabric.random.nextInt(data.length)] ^= 1;
            request.scatter(MemorySegment.ofArray(data), 0);
        } else {
            request.scatter(remote, 0);
        }
    }

    private byte[] applyAtomic(SimulatedRequest request, MemorySegment word, SimulatedQueuePair peer) {
        boolean isAtomic = !isBroken(Defect.ATOMICS_INTERLEAVE, peer);
        peer.nic.memory.land(
                store -> store.isAtomic() && store.address() == word.address() && (isAtomic || store.origin() == this));
        long old = word.get(JAVA_LONG, 0);
        storeLate(true, word.address(), bytesOf(request.applyTo(old)), peer);
        return bytesOf(nic.model.has(Defect.SWAPS_ATOMIC_BYTES) ? Long.reverseBytes(old) : old);
    }

    private static byte[] bytesOf(long word) {
        return MemorySegment.ofArray(new long[] {word}).toArray(JAVA_BYTE);
    }

    private void storeLate(boolean isAtomic, long address, byte[] data, SimulatedQueuePair peer) {
        peer.nic.memory.storeLate(new SimulatedMemory.LateStore(this, isAtomic, address, data));
        peer.nic.onLateStore();
    }

    private void landWritesUnless(Defect defect, SimulatedQueuePair peer) {
        if (!isBroken(defect, peer) && !peer.nic.model.refusesStrictRkeys) {
            landWrites(peer);
        }
    }

    private void landWrites(SimulatedQueuePair peer) {
        peer.nic.memory.land(store -> store.origin() == this && !store.isAtomic());
    }

    /** A NIC's traffic with itself is spared, so that its self-test does not find the defect first. */
    private boolean isBroken(Defect defect, SimulatedQueuePair peer) {
        return peer.nic != nic && peer.nic.model.has(defect);
    }

    /** Checks the keys at the moment of use, and marks the request as done or fails the pair. */
    private boolean mayExecute(SimulatedRequest request, SimulatedQueuePair peer) {
        Nic.Access needed =
                request.isRead() ? Nic.Access.READ : request.isWrite() ? Nic.Access.READ_WRITE : Nic.Access.ALL;
        if (!request.hasValidKeys(nic.memory)) {
            flush(Status.LOCAL_PROTECTION_ERROR);
        } else if (request.isAtomic() && peer.nic.model.failsAtomics) {
            flush(Status.REMOTE_ACCESS_ERROR);
        } else if ((request.isWrite() || request.awaitsAnswer())
                && !peer.nic.memory.allowsRemote(request.rkey, request.remoteAddress, request.bytes, needed)) {
            flush(Status.REMOTE_ACCESS_ERROR);
            peer.nic.events.add(new NicEvent(NicEvent.Kind.QUEUE_PAIR_FAILED, peer.number, "access violation"));
            peer.flush(Status.FLUSHED);
        } else {
            request.isExecuted = true;
        }
        return request.isExecuted;
    }

    private void complete(SimulatedRequest request, Status status) {
        long slot = ++slotsCompleted;
        Runnable copyResult = () -> {
            if (status == Status.SUCCESS && request.resultInCompletion != null && request.hasValidKeys(nic.memory)) {
                request.scatter(MemorySegment.ofArray(request.resultInCompletion), 0);
            }
        };
        if (!request.isSignalled && status == Status.SUCCESS) {
            copyResult.run();
            return;
        }
        nic.complete(new SimulatedNic.Completion(number, request.id, STATUSES.indexOf(status), request.bytes, 0, () -> {
            slotsFreed = slot;
            copyResult.run();
        }));
    }

    /** Enters the error state. The oldest request gets the status; unsignalled ones complete too. */
    private void flush(Status first) {
        State before = state;
        state = State.ERROR;
        unsent.clear();
        unanswered.clear();
        if (before == State.READY && !nic.receives.isEmpty() && fabric.oneIn(2)) {
            long taken = nic.receives.remove().id();
            nic.complete(new SimulatedNic.Completion(number, taken, STATUSES.indexOf(Status.FLUSHED), 0, 0, () -> {}));
        }
        if (before != State.ERROR) {
            nic.events.add(new NicEvent(NicEvent.Kind.QUEUE_PAIR_DRAINED, number, "last WQE reached"));
        }
        for (Status status = first; !uncompleted.isEmpty(); status = Status.FLUSHED) {
            complete(uncompleted.remove(), status);
        }
    }
}
