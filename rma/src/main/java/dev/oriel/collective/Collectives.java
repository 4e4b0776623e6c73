package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Reducer;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.message.CollectiveMessages;
import dev.oriel.message.Messages;
import dev.oriel.shm.SharedMemory;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One communicator's collectives: their arguments are checked, the members compared, and an algorithm chosen. */
public final class Collectives {
    private static final int NO_ROOT = -1;
    private static final int CALLS_BEFORE_SHARING = 8;

    private final Context context;
    private final CollectiveMessages messages;
    private final Combiner combiner;
    private final SmallAllReduce small;
    private final Movers movers;
    private final Reducers reducers;
    private final Elements elements = new Elements();
    private final Shares shares;
    private final Shares otherShares;
    private final Scratch sizes = new Scratch();
    private @Nullable SharedCells shared;

    public Collectives(Context context, Messages all) {
        this.context = context;
        messages = new CollectiveMessages(all);
        combiner = new Combiner(context.engine());
        small = new SmallAllReduce(context, messages, combiner);
        Scratch first = new Scratch();
        Scratch second = new Scratch();
        movers = new Movers(context, messages, first, second);
        reducers = new Reducers(context, messages, combiner, first, second);
        shares = new Shares(context.size());
        otherShares = new Shares(context.size());
    }

    public void barrier(String call) {
        open(call, NO_ROOT, 0, 0, 0);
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
        long bytes = isRoot(root, call) ? source(data, call) : result(data, call);
        open(call, root, bytes, 0, 0);
        movers.broadcast(root, data, bytes);
    }

    /** Gives every member the root's text. */
    public String broadcast(int root, String text) {
        byte[] own = text.getBytes(UTF_8);
        byte[] bytes =
                Arrays.copyOf(own, (int) allReduce(context.self() == root ? own.length : 0, Element.LONG, Op.MAX));
        broadcast(root, MemorySegment.ofArray(bytes));
        return new String(bytes, UTF_8);
    }

    public void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        reduce("reduce", root, source, isRoot(root, "reduce") ? result : null, useOperator(layout, op, "reduce"));
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        reduce("allReduce", NO_ROOT, source, requireNonNull(result), useOperator(layout, op, "allReduce"));
        shareCellsIfDue("allReduce");
    }

    public void allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Reducer reducer) {
        if (layout.byteSize() == 0) {
            throw new IllegalArgumentException(context.cannot("allReduce") + "the element is empty");
        }
        combiner.use(requireNonNull(reducer), layout.byteSize());
        reduce("allReduce", NO_ROOT, source, requireNonNull(result), -layout.byteSize());
        RuntimeException failure = combiner.failure();
        long thrower = allReduce(failure == null ? -1 : context.self(), Element.LONG, Op.MAX);
        if (thrower >= 0) {
            throw failure != null
                    ? failure
                    : new OrielException(context.cannot("allReduce") + "the function threw on rank " + thrower);
        }
    }

    /** Reduces one value of 8 bytes, given as its bits. */
    public long allReduce(long bits, Element element, Op op) {
        Arguments.requireOperator(context, element, op, "allReduce");
        long operator = useOperator(element, op, "allReduce");
        small.own.set(JAVA_LONG, SmallAllReduce.DATA, bits);
        open("allReduce", NO_ROOT, Long.BYTES, operator, Long.BYTES);
        long result = small.own.get(JAVA_LONG, SmallAllReduce.DATA);
        shareCellsIfDue("allReduce");
        return result;
    }

    public void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        String call = "reduceScatter";
        long operator = useOperator(layout, op, call);
        long each = result(result, call);
        Arguments.requireWholeElements(context, each, combiner.elementBytes(), call);
        requireOneEach(source(source, call), each, call);
        if (source.byteSize() <= SmallAllReduce.MAX_DATA_BYTES) {
            MemorySegment.copy(source, 0, small.own, SmallAllReduce.DATA, source.byteSize());
            open(call, NO_ROOT, each, operator, source.byteSize());
            MemorySegment.copy(small.own, SmallAllReduce.DATA + context.self() * each, result, 0, each);
        } else if (each <= SmallAllReduce.MAX_DATA_BYTES) {
            open(call, NO_ROOT, each, operator, 0);
            MemorySegment all = sizes.atLeast(source.byteSize());
            reducers.allReduce(source, all, source.byteSize());
            MemorySegment.copy(all, context.self() * each, result, 0, each);
        } else {
            open(call, NO_ROOT, each, operator, 0);
            reducers.reduceScatter(source, result);
        }
    }

    public void scan(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        long operator = useOperator(layout, op, "scan");
        open("scan", NO_ROOT, operands(source, result, "scan"), operator, 0);
        reducers.scan(source, result);
    }

    public void gather(int root, MemorySegment source, MemorySegment result) {
        long each = source(source, "gather");
        if (isRoot(root, "gather")) {
            requireOneEach(result(result, "gather"), each, "gather");
        }
        open("gather", root, each, 0, 0);
        movers.gather(root, source, result, shares.ofEqual(each));
    }

    public void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes) {
        String call = "gather with sizes";
        if (isRoot(root, call)) {
            result(result, call);
            shares.of(byteSizes, result, context, call);
        }
        movers.gather(root, source, result, shareSizes(call, root, source(source, call)));
    }

    public void scatter(int root, MemorySegment source, MemorySegment result) {
        long each = result(result, "scatter");
        if (isRoot(root, "scatter")) {
            requireOneEach(source(source, "scatter"), each, "scatter");
        }
        open("scatter", root, each, 0, 0);
        movers.scatter(root, source, shares.ofEqual(each), result);
    }

    public void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result) {
        String call = "scatter with sizes";
        if (isRoot(root, call)) {
            source(source, call);
            shares.of(byteSizes, source, context, call);
        }
        movers.scatter(root, source, shareSizes(call, root, result(result, call)), result);
    }

    public void allGather(String call, MemorySegment source, MemorySegment result) {
        long each = source(source, call);
        requireOneEach(result(result, call), each, call);
        open(call, NO_ROOT, each, 0, 0);
        movers.allGather(source, result, shares.ofEqual(each));
    }

    /** Gathers buffers of one capacity, for a call that is built on this. */
    public ByteBuffer allGather(String call, ByteBuffer own) {
        byte[] all = new byte[own.capacity() * context.size()];
        allGather(call, MemorySegment.ofBuffer(own.clear()), MemorySegment.ofArray(all));
        return ByteBuffer.wrap(all);
    }

    public void allGather(MemorySegment source, MemorySegment result, long[] byteSizes) {
        String call = "allGather with sizes";
        result(result, call);
        shares.of(byteSizes, result, context, call);
        Arguments.requireEqualSizes(
                context, "the source", source(source, call), "its given size", shares.bytes(context.self()), call);
        long all = 0;
        for (long bytes : byteSizes) {
            all = SmallAllReduce.mix(all, bytes);
        }
        open(call, NO_ROOT, shares.total(), all, 0);
        movers.allGather(source, result, shares);
    }

    public void allToAll(MemorySegment source, MemorySegment result) {
        String call = "allToAll";
        long bytes = source(source, call);
        Arguments.requireEqualSizes(context, "the source", bytes, "the result", result(result, call), call);
        requireOneEach(bytes, bytes / context.size(), call);
        requireApart(source, result, call);
        open(call, NO_ROOT, bytes, 0, 0);
        movers.allToAll(source, result, shares.ofEqual(bytes / context.size()));
    }

    public void allToAll(MemorySegment source, long[] sourceSizes, MemorySegment result, long[] resultSizes) {
        String call = "allToAll with sizes";
        source(source, call);
        result(result, call);
        shares.of(sourceSizes, source, context, call);
        otherShares.of(resultSizes, result, context, call);
        requireApart(source, result, call);
        long balance = 0;
        for (int member = 0; member < context.size(); member++) {
            balance += entry(context.self(), member, sourceSizes[member])
                    - entry(member, context.self(), resultSizes[member]);
        }
        openBalanced(call, NO_ROOT, balance);
        movers.allToAll(source, shares, result, otherShares);
    }

    private void reduce(String call, int root, MemorySegment source, @Nullable MemorySegment result, long operator) {
        long bytes = operands(source, result, call);
        if (bytes > SmallAllReduce.MAX_DATA_BYTES) {
            open(call, root, bytes, operator, 0);
            reducers.allReduce(source, result, bytes);
            return;
        }
        MemorySegment.copy(source, 0, small.own, SmallAllReduce.DATA, bytes);
        open(call, root, bytes, operator, bytes);
        if (result != null) {
            MemorySegment.copy(small.own, SmallAllReduce.DATA, result, 0, bytes);
        }
    }

    /** Compares each member's size with what the root has in its blocks, and lets all know them all. */
    private Shares shareSizes(String call, int root, long ownBytes) {
        long balance = entry(context.self(), root, ownBytes);
        for (int member = 0; context.self() == root && member < context.size(); member++) {
            balance -= entry(member, root, shares.bytes(member));
        }
        openBalanced(call, root, balance);
        MemorySegment all = sizes.atLeast((long) context.size() * Long.BYTES);
        for (int member = 0; context.self() == root && member < context.size(); member++) {
            all.setAtIndex(JAVA_LONG, member, shares.bytes(member));
        }
        movers.broadcast(root, all, (long) context.size() * Long.BYTES);
        return shares.of(all);
    }

    /** Each size is entered once by the member that sends and once, negated, by the one that receives. */
    private void openBalanced(String call, int root, long balance) {
        combiner.use(Op.SUM, Element.LONG);
        small.own.set(JAVA_LONG, SmallAllReduce.DATA, balance);
        open(call, root, 0, 0, Long.BYTES);
        if (small.own.get(JAVA_LONG, SmallAllReduce.DATA) != 0) {
            throw new OrielException(
                    context.cannot(call) + "the members disagree on how much one of them sends to another");
        }
    }

    private static long entry(int from, int to, long bytes) {
        return SmallAllReduce.mix(SmallAllReduce.mix(SmallAllReduce.mix(0, from), to), bytes);
    }

    private void open(String call, int root, long bytes, long detail, long carriedBytes) {
        context.requireAllAlive(call);
        messages.begin(call);
        long signature = SmallAllReduce.mix(
                SmallAllReduce.mix((long) call.hashCode() << Integer.SIZE | Integer.toUnsignedLong(root), bytes),
                detail);
        if (!small.call(call, signature, carriedBytes)) {
            throw new OrielException(
                    context.cannot(call) + "the members disagree in kind, root, size, type or operator."
                            + " Here it has " + (root == NO_ROOT ? "" : "root " + root + " and ") + bytes
                            + " bytes. All must make the same collective calls in the same order");
        }
    }

    private long useOperator(MemoryLayout layout, Op op, String call) {
        return useOperator(Arguments.elementOf(context, elements, layout, op, call), op, call);
    }

    private long useOperator(Element element, Op op, String call) {
        if (op == Op.REPLACE || op == Op.NO_OP) {
            throw new IllegalArgumentException(context.cannot(call) + op + " is for windows alone");
        }
        combiner.use(op, element);
        return (long) element.code() << Integer.SIZE
                | Integer.toUnsignedLong(op.name().hashCode());
    }

    private long operands(MemorySegment source, @Nullable MemorySegment result, String call) {
        long bytes = source(source, call);
        if (result != null) {
            Arguments.requireEqualSizes(context, "the source", bytes, "the result", result(result, call), call);
        }
        Arguments.requireWholeElements(context, bytes, combiner.elementBytes(), call);
        return bytes;
    }

    private long source(MemorySegment source, String call) {
        return Arguments.requireSource(context, source, null, call);
    }

    private long result(MemorySegment result, String call) {
        return Arguments.requireDestination(context, result, null, call);
    }

    private boolean isRoot(int root, String call) {
        Arguments.requireMember(context, root, call);
        return root == context.self();
    }

    private void requireOneEach(long allBytes, long each, String call) {
        if (allBytes / context.size() != each || allBytes % context.size() != 0) {
            throw new IllegalArgumentException(context.cannot(call) + "a segment of " + allBytes + " bytes is not "
                    + context.size() + " shares of " + each + ", one for each rank");
        }
    }

    private void requireApart(MemorySegment source, MemorySegment result, String call) {
        if (source.asOverlappingSlice(result)
                .filter(shared -> shared.byteSize() > 0)
                .isPresent()) {
            throw new IllegalArgumentException(context.cannot(call) + "the source and the result overlap");
        }
    }
}
