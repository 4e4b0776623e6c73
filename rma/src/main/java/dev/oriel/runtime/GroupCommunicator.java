package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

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
import dev.oriel.collective.Agreement;
import dev.oriel.collective.AsyncCollectives;
import dev.oriel.collective.Ballot;
import dev.oriel.collective.CollectiveQueue;
import dev.oriel.collective.Collectives;
import dev.oriel.datatype.CompiledType;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.group.Contexts;
import dev.oriel.message.Messages;
import dev.oriel.message.PointToPoint;
import dev.oriel.progress.Engine;
import dev.oriel.spi.CollectiveCalls;
import dev.oriel.window.WindowFactory;
import dev.oriel.wire.Group;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One rank's end of a communicator. It only passes each call to the layer that implements it. */
final class GroupCommunicator implements Communicator, CollectiveCalls.Member {
    final Context context;
    private final Engine engine;
    private final Rank rank;
    private final Messages messages;
    private final PointToPoint pointToPoint;
    private final Collectives collectives;
    private final CollectiveQueue queue;
    private final AsyncCollectives async;
    private final CollectiveGuard guard;
    private final Agreement agreement;
    private final Subsets subsets;
    private final Supplier<@Nullable Void> barrier;

    /** The caller holds the lock. */
    GroupCommunicator(Rank rank, long id, Group group) {
        this.rank = rank;
        context = rank.contexts.open(id, group);
        engine = context.engine();
        messages = new Messages(context, rank.eagerBytes);
        pointToPoint = new PointToPoint(messages);
        collectives = new Collectives(context, messages, this::newArena);
        queue = new CollectiveQueue(context);
        guard = new CollectiveGuard(context, collectives, queue);
        barrier = () -> {
            collectives.barrier("barrier");
            return null;
        };
        async = new AsyncCollectives(context, collectives, queue, guard::runAtOnce);
        agreement = new Agreement(context);
        subsets = new Subsets(context);
        context.setHandler(new CommunicatorHandler(messages, collectives, agreement, subsets, this::leave));
    }

    @Override
    public int rank() {
        return context.self();
    }

    @Override
    public int size() {
        return context.size();
    }

    @Override
    public int rankIn(Communicator other, int member) {
        if (!(requireNonNull(other) instanceof GroupCommunicator ours) || !ours.rank.isInJobOf(rank)) {
            throw new IllegalArgumentException(
                    context.cannot("translate a rank") + "the other communicator belongs to another job");
        }
        if (member == NO_RANK) {
            return NO_RANK;
        }
        Arguments.requireMember(context, member, "translate a rank");
        int there = ours.context.group().memberOf(context.group().rankOf(member));
        return there == Group.ABSENT ? NO_RANK : there;
    }

    @Override
    public Route routeTo(int member) {

        return Connections.routeTo(context, member);
    }

    @Override
    public void connect(int... members) {
        Connections.connect(context, members);
    }

    @Override
    public Arena newArena() {
        context.requireOpen("create an arena");
        return new RegisteredArena(context);
    }

    @Override
    public Arena newAutoArena() {
        return new AutoArena(newArena());
    }

    @Override
    public Statistics statistics() {
        return engine.locked(() -> Connections.statistics(engine));
    }

    @Override
    public Window allocate(long bytes, WindowOption... options) {
        return guard.call(() -> new WindowFactory(context, collectives, options).allocate(bytes));
    }

    @Override
    public Window expose(MemorySegment memory, WindowOption... options) {
        return guard.call(() -> new WindowFactory(context, collectives, options).expose(memory));
    }

    @Override
    public DynamicWindow dynamic(WindowOption... options) {
        return guard.call(() -> new WindowFactory(context, collectives, options).dynamic());
    }

    @Override
    public void send(int rank, int tag, MemorySegment source) {
        pointToPoint.send(rank, tag, source, null);
    }

    @Override
    public void send(int rank, int tag, MemorySegment source, Datatype type) {
        pointToPoint.send(rank, tag, source, CompiledType.of(type));
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination) {
        return pointToPoint.receive(rank, tag, destination, null);
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination, Datatype type) {
        return pointToPoint.receive(rank, tag, destination, CompiledType.of(type));
    }

    @Override
    public Message receive(int rank, int tag, SegmentAllocator allocator) {
        return pointToPoint.receive(rank, tag, allocator);
    }

    @Override
    public Status sendReceive(int to, MemorySegment source, int from, MemorySegment destination, int tag) {
        return pointToPoint.sendReceive(to, source, from, destination, tag);
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source) {
        return pointToPoint.sendAsync(rank, tag, source, null, false);
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source, Datatype type) {
        return pointToPoint.sendAsync(rank, tag, source, CompiledType.of(type), false);
    }

    @Override
    public Request synchronousSend(int rank, int tag, MemorySegment source) {
        return pointToPoint.sendAsync(rank, tag, source, null, true);
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination) {
        return pointToPoint.receiveAsync(rank, tag, destination, null);
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination, Datatype type) {
        return pointToPoint.receiveAsync(rank, tag, destination, CompiledType.of(type));
    }

    @Override
    public Status probe(int rank, int tag) {
        return pointToPoint.probe(rank, tag);
    }

    @Override
    public Optional<Status> tryProbe(int rank, int tag) {
        return pointToPoint.tryProbe(rank, tag);
    }

    @Override
    public Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        return pointToPoint.subscribe(rank, tag, handler);
    }

    @Override
    public void barrier() {
        var _ = guard.call(barrier);
    }

    @Override
    public void broadcast(int root, MemorySegment data) {
        guard.run(() -> collectives.broadcast(root, data));
    }

    @Override
    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        guard.run(() -> collectives.reduce(root, source, result, element, op));
    }

    @Override
    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        guard.run(() -> collectives.reduce(root, source, result, element, reducer));
    }

    @Override
    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        var _ = guard.allReduce(requireNonNull(source), result, 0, element, op);
    }

    @Override
    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        guard.run(() -> collectives.allReduce(source, result, element, reducer));
    }

    @Override
    public long allReduce(long value, Op op) {
        return guard.allReduce(null, MemorySegment.NULL, value, JAVA_LONG, op);
    }

    @Override
    public double allReduce(double value, Op op) {
        return Double.longBitsToDouble(
                guard.allReduce(null, MemorySegment.NULL, Double.doubleToRawLongBits(value), JAVA_DOUBLE, op));
    }

    @Override
    public void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        guard.run(() -> collectives.reduceScatter(source, result, element, op));
    }

    @Override
    public void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        guard.run(() -> collectives.scan(source, result, element, op, false));
    }

    @Override
    public void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        guard.run(() -> collectives.scan(source, result, element, reducer, false));
    }

    @Override
    public void exclusiveScan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        guard.run(() -> collectives.scan(source, result, element, op, true));
    }

    @Override
    public void exclusiveScan(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer) {
        guard.run(() -> collectives.scan(source, result, element, reducer, true));
    }

    @Override
    public void gather(int root, MemorySegment source, MemorySegment result) {
        guard.run(() -> collectives.gather(root, source, result));
    }

    @Override
    public void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        guard.run(() -> collectives.gather(root, source, result, byteSizes));
    }

    @Override
    public void scatter(int root, MemorySegment source, MemorySegment result) {
        guard.run(() -> collectives.scatter(root, source, result));
    }

    @Override
    public void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        guard.run(() -> collectives.scatter(root, source, byteSizes, result));
    }

    @Override
    public void allGather(MemorySegment source, MemorySegment result) {
        guard.run(() -> collectives.allGather("allGather", source, result));
    }

    @Override
    public void allGather(MemorySegment source, MemorySegment result, long[] byteSizes) {
        guard.run(() -> collectives.allGather(source, result, byteSizes));
    }

    @Override
    public void allToAll(MemorySegment source, MemorySegment result) {
        guard.run(() -> collectives.allToAll(source, result));
    }

    @Override
    public void allToAll(MemorySegment source, long[] sourceByteSizes, MemorySegment result, long[] resultByteSizes) {
        guard.run(() -> collectives.allToAll(source, sourceByteSizes, result, resultByteSizes));
    }

    @Override
    public MemorySegment[] allToAll(MemorySegment[] parts, SegmentAllocator allocator) {
        return guard.call(() -> collectives.allToAll(parts, allocator));
    }

    @Override
    public Request barrierAsync() {
        return async.barrier();
    }

    @Override
    public Request broadcastAsync(int root, MemorySegment data) {
        return async.broadcast(root, data);
    }

    @Override
    public Request reduceAsync(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return async.reduce(root, source, result, element, op);
    }

    @Override
    public Request allReduceAsync(MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return async.allReduce(source, result, element, op);
    }

    @Override
    public Request allGatherAsync(MemorySegment source, MemorySegment result) {
        return async.allGather(source, result);
    }

    @Override
    public Request allToAllAsync(MemorySegment source, MemorySegment result) {
        return async.allToAll(source, result);
    }

    @Override
    public Communicator split(int color, int key) {
        return split("split", color, key);
    }

    @Override
    public Communicator splitByHost() {
        return split("splitByHost", engine.topology().hostOf(engine.rank()), 0);
    }

    @Override
    public Communicator duplicate() {
        return split("duplicate", 0, 0);
    }

    @Override
    public Communicator subset(int[] members, int tag) {
        int[] copy = members.clone();
        return engine.locked(() -> {
            Subsets.Meeting meeting = subsets.meeting(copy, tag);
            return derive(meeting.shareId(), IntStream.of(copy), () -> {
                // Twice, for the reason that split gives.
                meeting.barrier();
                meeting.barrier();
            });
        });
    }

    @Override
    public void revoke() {
        engine.runLocked(context::revoke);
    }

    @Override
    public void giveUp(String call, Throwable cause) {
        engine.runLocked(() -> context.giveUp(call, cause));
    }

    @Override
    public boolean isRevoked() {
        return engine.locked(() -> {
            engine.poll();
            return context.isRevoked();
        });
    }

    @Override
    public int[] acknowledgeFailures() {
        return engine.locked(() -> {
            context.requireOpen("acknowledge failures");
            engine.poll();
            return context.acknowledgeDeaths();
        });
    }

    @Override
    public int[] failedRanks() {
        return engine.locked(() -> {
            context.requireOpen("list the failed ranks");
            engine.poll();
            return context.deadMembers().stream().toArray();
        });
    }

    @Override
    public boolean agree(boolean vote) {
        return guard.call(() -> agreement.agree(vote, false, "agree").vote());
    }

    @Override
    public Communicator shrink() {
        return guard.call(() -> {
            while (true) {
                Ballot outcome = agreement.agree(false, true, "shrink");
                if (outcome.allShrink()) {
                    rank.hasRecovered = true;
                    reportLeftBehind(outcome);
                    IntStream survivors = IntStream.range(0, size()).filter(outcome::isPresent);
                    return derive(outcome.contextId(), survivors, () -> agreement.agree(false, true, "shrink"));
                }
            }
        });
    }

    /** Tells the launcher of members that have left and are alive. Only the lowest survivor does, so it hears once. */
    private void reportLeftBehind(Ballot outcome) {
        if (IntStream.range(0, context.self()).noneMatch(outcome::isPresent)) {
            IntStream.range(0, size())
                    .filter(member -> !outcome.isPresent(member) && !context.isDead(member))
                    .forEach(member -> rank.reportLeftBehind(context.group().rankOf(member)));
        }
    }

    @Override
    public void abort(int exitStatus) {
        rank.abort(exitStatus);
    }

    @Override
    public void close() {
        if (context.id() == Contexts.WORLD_ID) {
            rank.finish(false);
        } else {
            engine.runLocked(this::leave);
        }
    }

    private void leave() {
        if (!context.isClosed()) {
            try {
                messages.close();
            } finally {
                context.close();
                messages.onDeparture(context.self());
                agreement.close();
                queue.wakeHelper();
                engine.poll();
                collectives.freeScratch();
            }
        }
    }

    private Communicator split(String call, int color, int key) {
        return guard.call(() -> {
            Split split = Split.of(context, collectives, call, color, key);
            return derive(split.contextId(), split.members().stream().mapToInt(Integer::intValue), () -> {
                collectives.barrier(call);
                // A member that fails in the first barrier may think that a slower one has left, and drop the new
                // context. It would then answer no agreement, so no other member may succeed.
                collectives.barrier(call);
            });
        });
    }

    /** Records for a context that is not open are dropped, so no member goes on before all have opened it. */
    private Communicator derive(long id, IntStream members, Runnable synchronise) {
        GroupCommunicator derived = new GroupCommunicator(
                rank, id, new Group(members.map(context.group()::rankOf).toArray()));
        try {
            synchronise.run();
            return derived;
        } catch (RuntimeException e) {
            derived.leave();
            derived.context.abandon();
            throw e;
        }
    }
}
