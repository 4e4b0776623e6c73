package dev.oriel.collective;

import static dev.oriel.collective.RollCall.NO_ROOT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Reducer;
import dev.oriel.RevokedException;
import dev.oriel.datatype.Element;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.message.CollectiveMessages;
import dev.oriel.message.Messages;
import dev.oriel.recovery.Consequences;
import dev.oriel.recovery.FailedElsewhereException;
import dev.oriel.shm.SharedMemory;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One communicator's collectives: their arguments are checked, the members compared, and an algorithm chosen. */
public final class Collectives {
    private static final int CALLS_BEFORE_SHARING = 8;

    private final Context context;
    private final int self;
    private final Operands operands;
    private final Combiner combiner;
    private final SmallAllReduce small;
    private final Dissent dissent;
    private final RollCall roll;
    private final Movers movers;
    private final Reducers reducers;
    private final Shares shares;
    private final Shares otherShares;
    private final Scratch sizes = new Scratch();
    private @Nullable SharedCells shared;

    public Collectives(Context context, Messages all) {
        this.context = context;
        self = context.self();
        CollectiveMessages messages = new CollectiveMessages(all);
        operands = new Operands(context);
        combiner = new Combiner(context.engine());
        small = new SmallAllReduce(context, messages, combiner);
        dissent = new Dissent(context, this);
        roll = new RollCall(context, messages, small, combiner, dissent);
        Scratch first = new Scratch();
        Scratch second = new Scratch();
        movers = new Movers(context, messages, first, second);
        reducers = new Reducers(context, messages, combiner, first, second);
        shares = new Shares(context.size());
        otherShares = new Shares(context.size());
    }

    /** Comes before each call. One that the program has started already has a name, since it is too late to refuse it. */
    public void begin(@Nullable String started) {
        roll.underWay = started;
    }

    /** Gives the call up, unless it was refused before anything was sent or the exception ends it on every member. */
    public void onFailure(Exception failure) {
        if (roll.underWay != null) {
            context.giveUp(roll.underWay, failure);
        }
    }

    /** Says that every member throws at this point of the call. */
    public RuntimeException onAll(RuntimeException failure) {
        roll.underWay = null;
        return failure;
    }

    public void barrier(String call) {
        roll.open(call, NO_ROOT, 0);
        shareCellsIfDue(call);
    }

    /** Called once all members have left. */
    public void release() {
        if (shared != null) {
            shared.release();
        }
    }

    /** A communicator that is used often gets shared cells, on all members or on none. */
    private void shareCellsIfDue(String call) {
        if (shared != null || small.number() < CALLS_BEFORE_SHARING) {
            return;
        }
        SharedCells raised = new SharedCells(context, small.partners());
        shared = raised;
        ByteBuffer own = ByteBuffer.allocate(SharedMemory.Handle.BYTES);
        raised.create().writeTo(own);
        ByteBuffer all = allGather(call, own);
        context.requireOpen(call);
        var cells =
                raised.open(member -> SharedMemory.Handle.readFrom(all.position(member * SharedMemory.Handle.BYTES)));
        if (allReduce(cells.isPresent() ? 1 : 0, Element.LONG, Op.MIN) == 1) {
            small.use(cells.orElseThrow());
        }
    }

    public void broadcast(int root, MemorySegment data) {
        String call = "broadcast";
        long bytes = operands.isRoot(root, call) ? operands.source(data, call) : operands.result(data, call);
        roll.open(call, root, bytes);
        movers.broadcast(root, data, bytes);
    }

    /** Gives every member the root's text. */
    public String broadcast(int root, String text) {
        byte[] own = text.getBytes(UTF_8);
        byte[] bytes = Arrays.copyOf(own, (int) allReduce(self == root ? own.length : 0, Element.LONG, Op.MAX));
        broadcast(root, MemorySegment.ofArray(bytes));
        return new String(bytes, UTF_8);
    }

    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        combiner.use(op, operands.element(layout, op, "reduce"));
        reduce("reduce", root, source, operands.isRoot(root, "reduce") ? requireNonNull(result) : null, layout);
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        combiner.use(op, operands.element(layout, op, "allReduce"));
        reduce("allReduce", NO_ROOT, source, requireNonNull(result), layout);
        shareCellsIfDue("allReduce");
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Reducer reducer) {
        if (layout.byteSize() == 0) {
            throw new IllegalArgumentException(context.cannot("allReduce") + "the element is empty");
        }
        combiner.use(requireNonNull(reducer), layout.byteSize());
        reduce("allReduce", NO_ROOT, source, requireNonNull(result), layout);
        throwOnAll(combiner.failure(), "allReduce", "the function");
    }

    /** Reduces one value of 8 bytes, given as its bits. */
    public long allReduce(long bits, Element element, Op op) {
        Arguments.requireOperator(context, element, op, "allReduce");
        combiner.use(op, operands.requireReducible(element, op, "allReduce"));
        small.own.set(JAVA_LONG, SmallAllReduce.DATA, bits);
        roll.openReduction("allReduce", NO_ROOT, Long.BYTES, Long.BYTES);
        long result = small.own.get(JAVA_LONG, SmallAllReduce.DATA);
        shareCellsIfDue("allReduce");
        return result;
    }

    public void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        String call = "reduceScatter";
        combiner.use(op, operands.element(layout, op, call));
        operands.result(result, call);
        long bytes = operands.source(source, call);
        operands.requireHolds(source, layout, call);
        operands.requireHolds(result, layout, call);
        long each = operands.share(source, result, call);
        Arguments.requireWholeElements(context, each, combiner.elementBytes(), call);
        if (bytes <= SmallAllReduce.MAX_DATA_BYTES) {
            Buffers.copyOrThrow(source, 0, small.own, SmallAllReduce.DATA, bytes);
            roll.openReduction(call, NO_ROOT, each, bytes);
            Buffers.copyOrThrow(small.own, SmallAllReduce.DATA + self * each, result, 0, each);
        } else if (each <= SmallAllReduce.MAX_DATA_BYTES) {
            roll.openReduction(call, NO_ROOT, each, 0);
            MemorySegment all = sizes.atLeast(bytes);
            reducers.allReduce(source, all, bytes);
            Buffers.copyOrThrow(all, self * each, result, 0, each);
        } else {
            roll.openReduction(call, NO_ROOT, each, 0);
            reducers.reduceScatter(Operands.operandsOf(source, result, each), result, each);
        }
    }

    public void scan(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op, boolean exclusive) {
        String call = exclusive ? "exclusiveScan" : "scan";
        combiner.use(op, operands.element(layout, op, call));
        roll.openReduction(call, NO_ROOT, operands.reduced(source, requireNonNull(result), layout, call), 0);
        reducers.scan(Operands.operandsOf(source, result, source.byteSize()), result, exclusive);
    }

    public void gather(int root, MemorySegment source, MemorySegment result) {
        String call = "gather";
        long each =
                operands.isRoot(root, call) ? operands.gathered(source, result, call) : operands.source(source, call);
        roll.open(call, root, each);
        shares.ofEqual(each);
        movers.gather(root, ownAtRoot(root, source, result), result, shares);
    }

    public void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        String call = "gather with sizes";
        operands.source(source, call);
        if (operands.isRoot(root, call)) {
            operands.result(result, call);
            operands.requireAlike(source, result, call);
            shares.of(byteSizes, result, context, call);
        }
        MemorySegment own = ownAtRoot(root, source, result);
        if (!shareSizes(call, root, own.byteSize())) {
            throw dissent.ofSizes(call, Dissent.mismatch(self, own.byteSize(), root, shares.bytes(self)));
        }
        movers.gather(root, own, result, shares);
    }

    public void scatter(int root, MemorySegment source, MemorySegment result) {
        String call = "scatter";
        long each = operands.result(result, call);
        if (operands.isRoot(root, call)) {
            operands.source(source, call);
            operands.requireAlike(source, result, call);
            each = operands.share(source, result, call);
        }
        roll.open(call, root, each);
        shares.ofEqual(each);
        movers.scatter(root, source, shares, ownAtRoot(root, result, source));
    }

    public void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        String call = "scatter with sizes";
        operands.result(result, call);
        if (operands.isRoot(root, call)) {
            operands.source(source, call);
            operands.requireAlike(source, result, call);
            shares.of(byteSizes, source, context, call);
        }
        MemorySegment own = ownAtRoot(root, result, source);
        if (!shareSizes(call, root, own.byteSize())) {
            throw dissent.ofSizes(call, Dissent.mismatch(root, shares.bytes(self), self, own.byteSize()));
        }
        movers.scatter(root, source, shares, own);
    }

    public void allGather(String call, MemorySegment source, MemorySegment result) {
        long each = operands.gathered(source, result, call);
        roll.open(call, NO_ROOT, each);
        movers.allGather(shares.ofEqual(each).blockIfInPlace(source, result, self), result, shares);
    }

    /** Gathers buffers of one capacity, for a call that is built on this. */
    public ByteBuffer allGather(String call, ByteBuffer own) {
        byte[] all = new byte[own.capacity() * context.size()];
        allGather(call, MemorySegment.ofBuffer(own.clear()), MemorySegment.ofArray(all));
        return ByteBuffer.wrap(all);
    }

    public void allGather(MemorySegment source, MemorySegment result, long[] byteSizes) {
        String call = "allGather with sizes";
        operands.source(source, call);
        operands.result(result, call);
        operands.requireAlike(source, result, call);
        MemorySegment own = shares.of(byteSizes, result, context, call).blockIfInPlace(source, result, self);
        Arguments.requireEqualSizes(context, "the source", own.byteSize(), "its given size", shares.bytes(self), call);
        roll.openWithSizes(call, byteSizes);
        movers.allGather(own, result, shares);
    }

    public void allToAll(MemorySegment source, MemorySegment result) {
        long each = operands.exchanged(source, result, "allToAll");
        roll.open("allToAll", NO_ROOT, source.byteSize());
        movers.allToAll(source, result, shares.ofEqual(each));
    }

    public void allToAll(MemorySegment source, long[] sourceSizes, MemorySegment result, long[] resultSizes) {
        String call = "allToAll with sizes";
        operands.source(source, call);
        operands.result(result, call);
        operands.requireAlike(source, result, call);
        shares.of(sourceSizes, source, context, call);
        otherShares.of(resultSizes, result, context, call);
        operands.requireOneOrApart(source, result, call);
        long balance = 0;
        for (int member = 0; member < context.size(); member++) {
            balance += RollCall.entry(self, member, sourceSizes[member])
                    - RollCall.entry(member, self, resultSizes[member]);
        }
        if (!roll.openBalanced(call, NO_ROOT, balance)) {
            long[] sent = tradeSizes(sourceSizes);
            int from = Math.max(0, Arrays.mismatch(sent, resultSizes));
            throw dissent.ofSizes(call, Dissent.mismatch(from, sent[from], self, resultSizes[from]));
        }
        movers.allToAll(source, shares, result, otherShares);
    }

    public MemorySegment[] allToAll(MemorySegment[] parts, SegmentAllocator allocator) {
        String call = "allToAll of parts";
        requireNonNull(allocator);
        if (parts.length != context.size()) {
            throw new IllegalArgumentException(
                    context.cannot(call) + parts.length + " parts were given for " + context.size() + " ranks");
        }
        long[] sizesOut = Arrays.stream(parts)
                .mapToLong(part -> operands.source(part, call))
                .toArray();
        roll.open(call, NO_ROOT, 0);
        long[] sizesIn = tradeSizes(sizesOut);
        MemorySegment[] arrived = new MemorySegment[parts.length];
        RuntimeException failure = null;
        try {
            context.engine()
                    .unlocked(() -> Arrays.setAll(
                            arrived,
                            member -> allocator
                                    .allocate(sizesIn[member], Long.BYTES)
                                    .asSlice(0, sizesIn[member])));
            Arrays.stream(arrived).forEach(part -> operands.result(part, call));
        } catch (RuntimeException e) {
            failure = e;
        } catch (OutOfMemoryError e) {
            failure = new OutOfResourcesException(context.cannot(call) + "its allocator has run out of memory", e);
        }
        throwOnAll(failure, call, "the allocator");
        movers.allToAll(parts, arrived);
        return arrived;
    }

    private void reduce(
            String call, int root, MemorySegment source, @Nullable MemorySegment result, MemoryLayout layout) {
        long bytes = operands.reduced(source, result, layout, call);
        if (bytes > SmallAllReduce.MAX_DATA_BYTES) {
            roll.openReduction(call, root, bytes, 0);
            reducers.allReduce(Operands.operandsOf(source, result, bytes), result, bytes);
            return;
        }
        Buffers.copyOrThrow(source, 0, small.own, SmallAllReduce.DATA, bytes);
        roll.openReduction(call, root, bytes, bytes);
        if (result != null) {
            Buffers.copyOrThrow(small.own, SmallAllReduce.DATA, result, 0, bytes);
        }
    }

    /** What a user's code threw on one member ends the collective on all. */
    private void throwOnAll(@Nullable RuntimeException own, String call, String code) {
        long thrower;
        try {
            thrower = allReduce(own == null ? -1 : self, Element.LONG, Op.MAX);
        } catch (RevokedException revoked) {
            throw Consequences.ownOr(revoked, own);
        }
        if (thrower >= 0) {
            throw onAll(
                    own != null
                            ? own
                            : new FailedElsewhereException(context.cannot(call) + code + " threw on rank " + thrower));
        }
    }

    private MemorySegment ownAtRoot(int root, MemorySegment own, MemorySegment all) {
        return self == root ? shares.blockIfInPlace(own, all, self) : own;
    }

    /** Gives all members the root's shares, and returns whether each has a segment of its share's size. */
    private boolean shareSizes(String call, int root, long ownBytes) {
        long balance = RollCall.entry(self, root, ownBytes);
        MemorySegment all = sizes.atLeast((long) context.size() * Long.BYTES);
        for (int member = 0; self == root && member < context.size(); member++) {
            balance -= RollCall.entry(member, root, shares.bytes(member));
            all.setAtIndex(JAVA_LONG, member, shares.bytes(member));
        }
        boolean match = roll.openBalanced(call, root, balance);
        movers.broadcast(root, all, (long) context.size() * Long.BYTES);
        shares.of(all);
        return match;
    }

    /** Returns what each member has for this one. */
    private long[] tradeSizes(long[] sizesOut) {
        long[] sizesIn = new long[sizesOut.length];
        movers.allToAll(MemorySegment.ofArray(sizesOut), MemorySegment.ofArray(sizesIn), shares.ofEqual(Long.BYTES));
        return sizesIn;
    }
}
