package dev.oriel.collective;

import static dev.oriel.collective.CallCheck.NO_ROOT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Reducer;
import dev.oriel.RevokedException;
import dev.oriel.datatype.Element;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import dev.oriel.message.Messages;
import dev.oriel.spi.Consequences;
import dev.oriel.spi.FailedElsewhereException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One communicator's collectives: their arguments are checked, the members compared, and an algorithm chosen. */
public final class Collectives {

    private final Context context;
    private final int self;
    private final Operands operands;
    private final Combiner combiner;
    public final SmallAllReduce small;

    private final CallCheck callCheck;
    private final MoveAlgorithms moves;
    private final ReduceAlgorithms reductions;
    private final BlockSizes blocks;
    private final BlockSizes otherBlocks;
    private final Workspace work;

    /** {@code newArena} gives memory that other ranks can reach. */
    public Collectives(Context context, Messages all, Supplier<Arena> newArena) {
        this.context = context;
        self = context.self();
        CollectiveMessages messages = new CollectiveMessages(all);
        operands = new Operands(context);
        combiner = new Combiner(context.engine());
        small = new SmallAllReduce(context, Schedule.ofSmallData(context), SmallAllReduce.MAX_DATA_BYTES);
        callCheck = new CallCheck(context, this, messages, small, combiner);
        work = new Workspace(context, newArena);
        moves = new MoveAlgorithms(work, messages);
        reductions = new ReduceAlgorithms(work, messages, combiner);
        blocks = new BlockSizes(context.size());
        otherBlocks = new BlockSizes(context.size());
    }

    /** Begins a call. An asynchronous one passes its name: it has started, so any failure of it must end it for all. */
    public void begin(@Nullable String started) {
        callCheck.underWay = started;
    }

    /** Gives the call up, unless it was refused before anything was sent, or every member throws the exception. */
    public void onFailure(Exception failure) {
        if (callCheck.underWay != null) {
            context.giveUp(callCheck.underWay, failure);
        }
    }

    /** Marks an exception that every member throws at this point, so that the call need not be given up. */
    public RuntimeException onAll(RuntimeException failure) {
        callCheck.underWay = null;
        return failure;
    }

    /** Called once the communicator is closed, and never in a poll, since it releases the lock. */
    public void freeScratch() {
        work.first.free();
        work.second.free();
    }

    public void barrier(String call) {
        callCheck.open(call, NO_ROOT, 0);
    }

    public void broadcast(int root, MemorySegment data) {
        String call = "broadcast";
        long bytes = operands.isRoot(root, call) ? operands.source(data, call) : operands.result(data, call);
        callCheck.openWithData(call, root, bytes);
        moves.broadcast(root, data);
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

    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout layout, Reducer reducer) {
        MemorySegment atRoot = operands.isRoot(root, "reduce") ? requireNonNull(result) : null;
        runWith(reducer, layout, "reduce", () -> reduce("reduce", root, source, atRoot, layout));
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        combiner.use(op, operands.element(layout, op, "allReduce"));
        reduce("allReduce", NO_ROOT, source, requireNonNull(result), layout);
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Reducer reducer) {
        requireNonNull(result);
        runWith(reducer, layout, "allReduce", () -> reduce("allReduce", NO_ROOT, source, result, layout));
    }

    /** Reduces one value of 8 bytes, given as its bits. */
    public long allReduce(long bits, Element element, Op op) {
        Arguments.requireOperator(context, element, op, "allReduce");
        combiner.use(op, operands.requireReducible(element, op, "allReduce"));
        small.own.set(JAVA_LONG, 0, bits);
        callCheck.openReduction("allReduce", NO_ROOT, Long.BYTES, Long.BYTES);
        return small.own.get(JAVA_LONG, 0);
    }

    public void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        String call = "reduceScatter";
        combiner.use(op, operands.element(layout, op, call));
        operands.result(result, call);
        long bytes = operands.source(source, call);
        Arguments.requireHolds(context, source, layout, call);
        Arguments.requireHolds(context, result, layout, call);
        long each = operands.share(source, result, call);
        Arguments.requireWholeElements(context, each, combiner.elementBytes(), call);
        if (bytes <= SmallAllReduce.MAX_DATA_BYTES) {
            Buffers.copyOrThrow(source, 0, small.own, 0, bytes);
            callCheck.openReduction(call, NO_ROOT, each, bytes);
            Buffers.copyOrThrow(small.own, self * each, result, 0, each);
        } else if (each <= SmallAllReduce.MAX_DATA_BYTES) {
            callCheck.openReductionWithData(call, NO_ROOT, each);
            MemorySegment all = MemorySegment.ofArray(new byte[Math.toIntExact(bytes)]);
            reductions.reduce(NO_ROOT, source, all, bytes);
            Buffers.copyOrThrow(all, self * each, result, 0, each);
        } else {
            callCheck.openReductionWithData(call, NO_ROOT, each);
            reductions.reduceScatter(Operands.operandsOf(source, result, each), result, each);
        }
    }

    public void scan(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op, boolean exclusive) {
        String call = exclusive ? "exclusiveScan" : "scan";
        combiner.use(op, operands.element(layout, op, call));
        scan(call, source, result, layout, exclusive);
    }

    public void scan(
            MemorySegment source, MemorySegment result, MemoryLayout layout, Reducer reducer, boolean exclusive) {
        String call = exclusive ? "exclusiveScan" : "scan";
        runWith(reducer, layout, call, () -> scan(call, source, result, layout, exclusive));
    }

    private void scan(String call, MemorySegment source, MemorySegment result, MemoryLayout layout, boolean exclusive) {
        callCheck.openReduction(call, NO_ROOT, operands.reduced(source, requireNonNull(result), layout, call), 0);
        reductions.scan(Operands.operandsOf(source, result, source.byteSize()), result, exclusive);
    }

    public void gather(int root, MemorySegment source, MemorySegment result) {
        String call = "gather";
        long each =
                operands.isRoot(root, call) ? operands.gathered(source, result, call) : operands.source(source, call);
        callCheck.openWithData(call, root, each);
        blocks.ofEqual(each);
        moves.gather(root, ownAtRoot(root, source, result), result, blocks);
    }

    public void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        String call = "gather with sizes";
        operands.source(source, call);
        if (operands.isRoot(root, call)) {
            operands.result(result, call);
            operands.requireAlike(source, result, call);
            blocks.of(byteSizes, result, context, call);
        }
        MemorySegment own = ownAtRoot(root, source, result);
        if (!shareSizes(call, root, own.byteSize())) {
            throw callCheck.differentSizes(call, self, own.byteSize(), root, blocks.bytes(self));
        }
        moves.gather(root, own, result, blocks);
    }

    public void scatter(int root, MemorySegment source, MemorySegment result) {
        String call = "scatter";
        long each = operands.result(result, call);
        if (operands.isRoot(root, call)) {
            operands.source(source, call);
            operands.requireAlike(source, result, call);
            each = operands.share(source, result, call);
        }
        callCheck.openWithData(call, root, each);
        blocks.ofEqual(each);
        moves.scatter(root, source, blocks, ownAtRoot(root, result, source));
    }

    public void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        String call = "scatter with sizes";
        operands.result(result, call);
        if (operands.isRoot(root, call)) {
            operands.source(source, call);
            operands.requireAlike(source, result, call);
            blocks.of(byteSizes, source, context, call);
        }
        MemorySegment own = ownAtRoot(root, result, source);
        if (!shareSizes(call, root, own.byteSize())) {
            throw callCheck.differentSizes(call, root, blocks.bytes(self), self, own.byteSize());
        }
        moves.scatter(root, source, blocks, own);
    }

    public void allGather(String call, MemorySegment source, MemorySegment result) {
        long each = operands.gathered(source, result, call);
        callCheck.openWithData(call, NO_ROOT, each);
        moves.allGather(blocks.ofEqual(each).blockIfInPlace(source, result, self), result, blocks);
    }

    /** Gathers buffers of equal capacity, on behalf of the named call. */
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
        MemorySegment own = blocks.of(byteSizes, result, context, call).blockIfInPlace(source, result, self);
        Arguments.requireEqualSizes(context, "the source", own.byteSize(), "its given size", blocks.bytes(self), call);
        callCheck.openWithSizes(call, byteSizes);
        moves.allGather(own, result, blocks);
    }

    public void allToAll(MemorySegment source, MemorySegment result) {
        long each = operands.exchanged(source, result, "allToAll");
        callCheck.openWithData("allToAll", NO_ROOT, source.byteSize());
        moves.allToAll(source, result, blocks.ofEqual(each));
    }

    public void allToAll(MemorySegment source, long[] sourceSizes, MemorySegment result, long[] resultSizes) {
        String call = "allToAll with sizes";
        operands.source(source, call);
        operands.result(result, call);
        operands.requireAlike(source, result, call);
        blocks.of(sourceSizes, source, context, call);
        otherBlocks.of(resultSizes, result, context, call);
        operands.requireOneOrApart(source, result, call);
        long balance = 0;
        for (int member = 0; member < context.size(); member++) {
            balance += CallCheck.hashOf(self, member, sourceSizes[member])
                    - CallCheck.hashOf(member, self, resultSizes[member]);
        }
        if (!callCheck.openBalanced(call, NO_ROOT, balance)) {
            long[] sent = tradeSizes(sourceSizes);
            int from = Math.max(0, Arrays.mismatch(sent, resultSizes));
            throw callCheck.differentSizes(call, from, sent[from], self, resultSizes[from]);
        }
        moves.allToAll(source, blocks, result, otherBlocks);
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
        callCheck.openWithData(call, NO_ROOT, 0);
        long[] sizesIn = tradeSizes(sizesOut);
        MemorySegment[] arrived = new MemorySegment[parts.length];
        RuntimeException failure = null;
        IntFunction<MemorySegment> allocate =
                member -> allocator.allocate(sizesIn[member], Long.BYTES).asSlice(0, sizesIn[member]);
        try {
            context.engine().unlocked(() -> Arrays.setAll(arrived, allocate));
            Arrays.stream(arrived).forEach(part -> operands.result(part, call));
        } catch (RuntimeException e) {
            failure = e;
        } catch (OutOfMemoryError e) {
            failure = new OutOfResourcesException(context.cannot(call) + "its allocator has run out of memory", e);
        }
        throwOnAll(failure, call, "the allocator");
        moves.allToAll(parts, arrived);
        return arrived;
    }

    private void reduce(
            String call, int root, MemorySegment source, @Nullable MemorySegment result, MemoryLayout layout) {
        long bytes = operands.reduced(source, result, layout, call);
        if (bytes > SmallAllReduce.MAX_DATA_BYTES) {
            callCheck.openReductionWithData(call, root, bytes);
            reductions.reduce(root, Operands.operandsOf(source, result, bytes), result, bytes);
            return;
        }
        Buffers.copyOrThrow(source, 0, small.own, 0, bytes);
        callCheck.openReduction(call, root, bytes, bytes);
        if (result != null) {
            Buffers.copyOrThrow(small.own, 0, result, 0, bytes);
        }
    }

    private void runWith(Reducer reducer, MemoryLayout layout, String call, Runnable reduction) {
        if (layout.byteSize() == 0) {
            throw new IllegalArgumentException(context.cannot(call) + "the element is empty");
        }
        combiner.use(requireNonNull(reducer), layout.byteSize());
        reduction.run();
        throwOnAll(combiner.failure(), call, "the function");
    }

    /** If the user's code threw on any member, this throws on all of them. */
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
        return self == root ? blocks.blockIfInPlace(own, all, self) : own;
    }

    /** Gives all members the root's blocks, and returns whether each has a segment of its share's size. */
    private boolean shareSizes(String call, int root, long ownBytes) {
        long balance = CallCheck.hashOf(self, root, ownBytes);
        MemorySegment all = MemorySegment.ofArray(new long[context.size()]);
        for (int member = 0; self == root && member < context.size(); member++) {
            balance -= CallCheck.hashOf(member, root, blocks.bytes(member));
            all.setAtIndex(JAVA_LONG, member, blocks.bytes(member));
        }
        boolean match = callCheck.openBalanced(call, root, balance);
        moves.broadcast(root, all);
        blocks.of(all);
        return match;
    }

    /** Returns what each member has for this one. */
    private long[] tradeSizes(long[] sizesOut) {
        long[] sizesIn = new long[sizesOut.length];
        moves.allToAll(MemorySegment.ofArray(sizesOut), MemorySegment.ofArray(sizesIn), blocks.ofEqual(Long.BYTES));
        return sizesIn;
    }
}
