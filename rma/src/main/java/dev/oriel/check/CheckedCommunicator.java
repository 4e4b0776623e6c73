package dev.oriel.check;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DynamicWindow;
import dev.oriel.Message;
import dev.oriel.Op;
import dev.oriel.Reducer;
import dev.oriel.Request;
import dev.oriel.Route;
import dev.oriel.Statistics;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A communicator whose windows, asynchronous sends and descendants are checked. */
final class CheckedCommunicator implements Communicator {
    private final Communicator communicator;
    private final Checker checker;

    /** The same on all members, without a word between them: it digests the collective calls that led here. */
    private final long id;

    private final AtomicLong children = new AtomicLong();
    private final AtomicLong shrinks = new AtomicLong();

    CheckedCommunicator(Communicator communicator, Checker checker, long id) {
        this.communicator = communicator;
        this.checker = checker;
        this.id = id;
    }

    @Override
    public int rank() {
        return communicator.rank();
    }

    @Override
    public int size() {
        return communicator.size();
    }

    @Override
    public int rankIn(Communicator other, int rank) {
        return communicator.rankIn(other instanceof CheckedCommunicator checked ? checked.communicator : other, rank);
    }

    @Override
    public Route routeTo(int rank) {
        return communicator.routeTo(rank);
    }

    @Override
    public void connect(int... ranks) {
        communicator.connect(ranks);
    }

    @Override
    public Arena newArena() {
        return communicator.newArena();
    }

    @Override
    public Statistics statistics() {
        return communicator.statistics();
    }

    @Override
    public Window allocate(long bytes, WindowOption... options) {
        return new CheckedWindow(communicator.allocate(bytes, options), newAudit());
    }

    @Override
    public Window expose(MemorySegment memory, WindowOption... options) {
        return new CheckedWindow(communicator.expose(memory, options), newAudit());
    }

    @Override
    public DynamicWindow dynamic(WindowOption... options) {
        return new CheckedDynamicWindow(communicator.dynamic(options), newAudit());
    }

    @Override
    public void send(int rank, int tag, MemorySegment source) {
        communicator.send(rank, tag, source);
    }

    @Override
    public void send(int rank, int tag, MemorySegment source, Datatype type) {
        communicator.send(rank, tag, source, type);
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination) {
        return communicator.receive(rank, tag, destination);
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination, Datatype type) {
        return communicator.receive(rank, tag, destination, type);
    }

    @Override
    public Message receive(int rank, int tag, SegmentAllocator allocator) {
        return communicator.receive(rank, tag, allocator);
    }

    @Override
    public Status sendReceive(int to, MemorySegment source, int from, MemorySegment destination, int tag) {
        return communicator.sendReceive(to, source, from, destination, tag);
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source) {
        return watch(communicator.sendAsync(rank, tag, source), source, null);
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source, Datatype type) {
        return watch(communicator.sendAsync(rank, tag, source, type), source, type);
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination) {
        return communicator.receiveAsync(rank, tag, destination);
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination, Datatype type) {
        return communicator.receiveAsync(rank, tag, destination, type);
    }

    @Override
    public Status probe(int rank, int tag) {
        return communicator.probe(rank, tag);
    }

    @Override
    public Optional<Status> tryProbe(int rank, int tag) {
        return communicator.tryProbe(rank, tag);
    }

    @Override
    public Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        checker.activity().noteAnotherThread();
        return communicator.subscribe(rank, tag, handler);
    }

    @Override
    public void barrier() {
        communicator.barrier();
    }

    @Override
    public void broadcast(int root, MemorySegment data) {
        communicator.broadcast(root, data);
    }

    @Override
    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        communicator.reduce(root, source, result, element, op);
    }

    @Override
    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        communicator.allReduce(source, result, element, op);
    }

    @Override
    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        communicator.allReduce(source, result, element, reducer);
    }

    @Override
    public long allReduce(long value, Op op) {
        return communicator.allReduce(value, op);
    }

    @Override
    public double allReduce(double value, Op op) {
        return communicator.allReduce(value, op);
    }

    @Override
    public void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        communicator.reduceScatter(source, result, element, op);
    }

    @Override
    public void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        communicator.scan(source, result, element, op);
    }

    @Override
    public void gather(int root, MemorySegment source, MemorySegment result) {
        communicator.gather(root, source, result);
    }

    @Override
    public void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        communicator.gather(root, source, result, byteSizes);
    }

    @Override
    public void scatter(int root, MemorySegment source, MemorySegment result) {
        communicator.scatter(root, source, result);
    }

    @Override
    public void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        communicator.scatter(root, source, byteSizes, result);
    }

    @Override
    public void allGather(MemorySegment source, MemorySegment result) {
        communicator.allGather(source, result);
    }

    @Override
    public void allGather(MemorySegment source, MemorySegment result, long[] byteSizes) {
        communicator.allGather(source, result, byteSizes);
    }

    @Override
    public void allToAll(MemorySegment source, MemorySegment result) {
        communicator.allToAll(source, result);
    }

    @Override
    public void allToAll(MemorySegment source, long[] sourceByteSizes, MemorySegment result, long[] resultByteSizes) {
        communicator.allToAll(source, sourceByteSizes, result, resultByteSizes);
    }

    @Override
    public void exclusiveScan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        communicator.exclusiveScan(source, result, element, op);
    }

    @Override
    public MemorySegment[] allToAll(MemorySegment[] parts, SegmentAllocator allocator) {
        return communicator.allToAll(parts, allocator);
    }

    @Override
    public Request barrierAsync() {
        return communicator.barrierAsync();
    }

    @Override
    public Request broadcastAsync(int root, MemorySegment data) {
        return watch(
                BusySource.watch(rank() == root ? data : MemorySegment.NULL, null, "broadcastAsync", CallSites.here()),
                communicator.broadcastAsync(root, data));
    }

    @Override
    public Request reduceAsync(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return watch(
                BusySource.watch(
                        rank() == root ? unless(result, source) : source, null, "reduceAsync", CallSites.here()),
                communicator.reduceAsync(root, source, result, element, op));
    }

    @Override
    public Request allReduceAsync(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return watch(
                BusySource.watch(unless(result, source), null, "allReduceAsync", CallSites.here()),
                communicator.allReduceAsync(source, result, element, op));
    }

    @Override
    public Request allGatherAsync(MemorySegment source, MemorySegment result) {
        return watch(
                BusySource.watch(unless(result, source), null, "allGatherAsync", CallSites.here()),
                communicator.allGatherAsync(source, result));
    }

    @Override
    public Request allToAllAsync(MemorySegment source, MemorySegment result) {
        return watch(
                BusySource.watch(unless(result, source), null, "allToAllAsync", CallSites.here()),
                communicator.allToAllAsync(source, result));
    }

    @Override
    public Communicator split(int color, int key) {
        return new CheckedCommunicator(communicator.split(color, key), checker, newId());
    }

    @Override
    public Communicator splitByHost() {
        return new CheckedCommunicator(communicator.splitByHost(), checker, newId());
    }

    @Override
    public Communicator duplicate() {
        return new CheckedCommunicator(communicator.duplicate(), checker, newId());
    }

    @Override
    public void revoke() {
        communicator.revoke();
    }

    @Override
    public boolean isRevoked() {
        return communicator.isRevoked();
    }

    @Override
    public int[] failedRanks() {
        return communicator.failedRanks();
    }

    @Override
    public int[] acknowledgeFailures() {
        return communicator.acknowledgeFailures();
    }

    @Override
    public boolean agree(boolean vote) {
        return communicator.agree(vote);
    }

    @Override
    public Communicator shrink() {
        // Members that a failure split may have created different numbers of children, but all have shrunk as often.
        return new CheckedCommunicator(communicator.shrink(), checker, Digests.mix(id, -shrinks.incrementAndGet()));
    }

    @Override
    public void abort(int exitStatus) {
        communicator.abort(exitStatus);
    }

    @Override
    public void close() {
        checker.close(communicator);
    }

    private Request watch(Request send, MemorySegment source, @Nullable Datatype type) {
        return watch(BusySource.watch(source, type, "a send", CallSites.here()), send);
    }

    private Request watch(@Nullable BusySource busy, Request request) {
        return busy == null ? request : new CheckedRequest(request, () -> busy.release(checker.findings()));
    }

    /** The source to watch: none if the call itself writes to it. */
    private static MemorySegment unless(MemorySegment result, MemorySegment source) {
        return source.asOverlappingSlice(result).isPresent() ? MemorySegment.NULL : source;
    }

    private Audit newAudit() {
        return new Audit(checker, communicator, newId());
    }

    private long newId() {
        return Digests.mix(id, children.incrementAndGet());
    }
}
