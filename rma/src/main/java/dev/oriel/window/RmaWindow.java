package dev.oriel.window;

import static dev.oriel.datatype.CompiledType.of;
import static dev.oriel.window.path.Completion.FLUSH;
import static dev.oriel.window.path.Completion.REQUEST;
import static dev.oriel.window.path.Opcode.ACCUMULATE;
import static dev.oriel.window.path.Opcode.COMPARE_AND_EXCHANGE;
import static dev.oriel.window.path.Opcode.FETCH_AND_OP;
import static dev.oriel.window.path.Opcode.GET;
import static dev.oriel.window.path.Opcode.PUT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.Datatype;
import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import dev.oriel.spi.CollectiveCalls;
import dev.oriel.window.epoch.EpochState;
import dev.oriel.window.epoch.Signals;
import dev.oriel.window.lock.LockMode;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.memory.Words;
import dev.oriel.window.path.Completion;
import dev.oriel.window.path.Flush;
import dev.oriel.window.path.Opcode;
import dev.oriel.window.path.Target;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One rank's end of a window. A put or get that is a plain copy to or from mapped memory is done here. Other operations
 * go through {@link Operations} to their target's path. Epochs go to the objects that the {@link WindowHandler} holds.
 */
class RmaWindow implements Window, CollectiveCalls.Signalling {
    final Context context;
    final Parts parts;
    final WindowHandler handler;

    private final MemorySegment local;
    private final @Nullable Target[] table;
    private final Operations operations;
    private final Signals signals;
    private final Runnable polling = this::poll;

    RmaWindow(WindowHandler handler, MemorySegment local) {
        this.handler = handler;
        this.local = local;
        parts = handler.parts;
        context = parts.context;
        table = handler.targets.table;
        operations = new Operations(parts, handler.epochs);
        signals = new Signals(context, handler.epochs);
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
    public MemorySegment local() {
        context.requireOpen("reach local()");
        return local;
    }

    @Override
    public Optional<MemorySegment> segmentOf(int rank) {
        return context.engine().locked(() -> {
            context.requireOpen("segmentOf");
            boolean isTarget = operations.isTarget(rank, "segmentOf");
            return Optional.ofNullable(isTarget ? handler.targets.mappingOf(rank, "segmentOf") : null);
        });
    }

    @Override
    public long sizeOf(int rank) {
        return operations.isTarget(rank, "sizeOf") ? parts.descriptorOf(rank).bytes() : 0;
    }

    // Segments

    @Override
    public void put(int rank, long offset, MemorySegment source) {
        Target target = known(rank);
        if (target == null
                || !(target.admitsAtOnce(offset, source.byteSize()) || admitsOnceOpen(target, offset, source))) {
            operations.move(PUT, rank, offset, null, source, null, FLUSH);
        } else if (source.byteSize() == Long.BYTES) {
            target.mapping.set(JAVA_LONG_UNALIGNED, offset, source.get(JAVA_LONG_UNALIGNED, 0));
        } else {
            MemorySegment.copy(source, 0, target.mapping, offset, source.byteSize());
        }
    }

    @Override
    public void put(int rank, long offset, Datatype targetType, MemorySegment source) {
        operations.move(PUT, rank, offset, of(targetType), source, null, FLUSH);
    }

    @Override
    public void put(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        operations.move(PUT, rank, offset, of(targetType), source, of(sourceType), FLUSH);
    }

    @Override
    public void get(int rank, long offset, MemorySegment destination) {
        Target target = known(rank);
        if (target == null || destination.isReadOnly() || !target.admitsAtOnce(offset, destination.byteSize())) {
            operations.move(GET, rank, offset, null, destination, null, FLUSH);
        } else if (destination.byteSize() == Long.BYTES) {
            destination.set(JAVA_LONG_UNALIGNED, 0, target.mapping.get(JAVA_LONG_UNALIGNED, offset));
        } else {
            MemorySegment.copy(target.mapping, offset, destination, 0, destination.byteSize());
        }
    }

    @Override
    public void get(int rank, long offset, Datatype targetType, MemorySegment destination) {
        operations.move(GET, rank, offset, of(targetType), destination, null, FLUSH);
    }

    @Override
    public void get(int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType) {
        operations.move(GET, rank, offset, of(targetType), destination, of(destinationType), FLUSH);
    }

    @Override
    public void accumulate(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        operations.accumulate(rank, offset, source, null, element, op, FLUSH);
    }

    @Override
    public void accumulate(int rank, long offset, Datatype targetType, MemorySegment source, Op op) {
        operations.accumulate(rank, offset, of(targetType), source, null, null, null, null, op, FLUSH);
    }

    @Override
    public void accumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        operations.accumulate(rank, offset, of(targetType), source, of(sourceType), null, null, null, op, FLUSH);
    }

    @Override
    public void getAccumulate(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        operations.accumulate(rank, offset, source, requireNonNull(result), element, op, FLUSH);
    }

    @Override
    public void getAccumulate(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op) {
        requireNonNull(result);
        operations.accumulate(rank, offset, of(targetType), source, null, result, null, null, op, FLUSH);
    }

    @Override
    public void getAccumulate(
            int rank,
            long offset,
            Datatype type,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        requireNonNull(result);
        operations.accumulate(rank, offset, of(type), source, of(sourceType), result, of(resultType), null, op, FLUSH);
    }

    @Override
    public Request putAsync(int rank, long offset, MemorySegment source) {
        return requireNonNull(operations.move(PUT, rank, offset, null, source, null, REQUEST));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source) {
        return requireNonNull(operations.move(PUT, rank, offset, of(targetType), source, null, REQUEST));
    }

    @Override
    public Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType) {
        return requireNonNull(operations.move(PUT, rank, offset, of(targetType), source, of(sourceType), REQUEST));
    }

    @Override
    public Request getAsync(int rank, long offset, MemorySegment destination) {
        return requireNonNull(operations.move(GET, rank, offset, null, destination, null, REQUEST));
    }

    @Override
    public Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination) {
        return requireNonNull(operations.move(GET, rank, offset, of(targetType), destination, null, REQUEST));
    }

    @Override
    public Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination, Datatype type) {
        return requireNonNull(operations.move(GET, rank, offset, of(targetType), destination, of(type), REQUEST));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, MemorySegment source, MemoryLayout element, Op op) {
        return requireNonNull(operations.accumulate(rank, offset, source, null, element, op, REQUEST));
    }

    @Override
    public Request accumulateAsync(int rank, long offset, Datatype type, MemorySegment source, Op op) {
        return requireNonNull(
                operations.accumulate(rank, offset, of(type), source, null, null, null, null, op, REQUEST));
    }

    @Override
    public Request accumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op) {
        return requireNonNull(operations.accumulate(
                rank, offset, of(targetType), source, of(sourceType), null, null, null, op, REQUEST));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op) {
        return requireNonNull(
                operations.accumulate(rank, offset, source, requireNonNull(result), element, op, REQUEST));
    }

    @Override
    public Request getAccumulateAsync(
            int rank, long offset, Datatype type, MemorySegment source, MemorySegment result, Op op) {
        requireNonNull(result);
        return requireNonNull(
                operations.accumulate(rank, offset, of(type), source, null, result, null, null, op, REQUEST));
    }

    @Override
    public Request getAccumulateAsync(
            int rank,
            long offset,
            Datatype type,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op) {
        requireNonNull(result);
        return requireNonNull(operations.accumulate(
                rank, offset, of(type), source, of(sourceType), result, of(resultType), null, op, REQUEST));
    }

    // Single values, which travel as the bits of a long

    @Override
    public void put(int rank, long offset, ValueLayout.OfLong layout, long value) {
        store(rank, offset, layout, Element.LONG, ordered(layout, value));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfInt layout, int value) {
        store(rank, offset, layout, Element.INT, ordered(layout, value));
    }

    @Override
    public void put(int rank, long offset, ValueLayout.OfDouble layout, double value) {
        store(rank, offset, layout, Element.LONG, ordered(layout, Double.doubleToRawLongBits(value)));
    }

    @Override
    public long get(int rank, long offset, ValueLayout.OfLong layout) {
        return ordered(layout, load(rank, offset, layout, Element.LONG));
    }

    @Override
    public int get(int rank, long offset, ValueLayout.OfInt layout) {
        return ordered(layout, (int) load(rank, offset, layout, Element.INT));
    }

    @Override
    public double get(int rank, long offset, ValueLayout.OfDouble layout) {
        return Double.longBitsToDouble(ordered(layout, load(rank, offset, layout, Element.LONG)));
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        update(false, rank, offset, layout, Element.LONG, op, value);
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        update(false, rank, offset, layout, Element.INT, op, value);
    }

    @Override
    public void accumulate(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        update(false, rank, offset, layout, Element.DOUBLE, op, Double.doubleToRawLongBits(value));
    }

    @Override
    public long fetchAndOp(int rank, long offset, ValueLayout.OfLong layout, long value, Op op) {
        return update(true, rank, offset, layout, Element.LONG, op, value);
    }

    @Override
    public int fetchAndOp(int rank, long offset, ValueLayout.OfInt layout, int value, Op op) {
        return (int) update(true, rank, offset, layout, Element.INT, op, value);
    }

    @Override
    public double fetchAndOp(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op) {
        long bits = Double.doubleToRawLongBits(value);
        return Double.longBitsToDouble(update(true, rank, offset, layout, Element.DOUBLE, op, bits));
    }

    @Override
    public long compareAndExchange(int rank, long offset, ValueLayout.OfLong layout, long expected, long value) {
        return swap(rank, offset, layout, Element.LONG, expected, value);
    }

    @Override
    public int compareAndExchange(int rank, long offset, ValueLayout.OfInt layout, int expected, int value) {
        return (int) swap(rank, offset, layout, Element.INT, expected, value);
    }

    // Signals

    @Override
    public void putAndSignal(int rank, long offset, MemorySegment source, int signal) {
        requireNonNull(source);
        signals.requireSignal(signal, "putAndSignal");
        if (operations.isTarget(rank, "putAndSignal")) {
            handler.epochs.admitUnderLock(rank, "putAndSignal");
            operations.move(PUT, rank, offset, null, source, null, Completion.SIGNAL);
            signals.raise(rank, signal, "putAndSignal");
        }
    }

    @Override
    public void signal(int rank, int signal) {
        signals.requireSignal(signal, "signal");
        if (operations.isTarget(rank, "signal")) {
            signals.raise(rank, signal, "signal");
        }
    }

    @Override
    public void awaitSignal(int signal, long atLeast, int... senders) {
        signals.await(signal, atLeast, null, senders);
    }

    @Override
    public void awaitSignal(int signal, long atLeast, Duration timeout, int... senders) {
        signals.await(signal, atLeast, requireNonNull(timeout), senders);
    }

    @Override
    public long signalCount(int signal) {
        return signals.count(signal);
    }

    @Override
    public void giveUp(String call, Throwable cause) {
        context.engine().runLocked(() -> context.giveUp(call, cause));
    }

    @Override
    public void useSignalsForCollectives(String call) {
        signals.useForCollectives(call);
    }

    @Override
    public void requireSignalComing(int signal, long atLeast, int[] senders) {
        signals.requireComing(signal, atLeast, senders);
    }

    // Epochs

    @Override
    public void fence(Assertion... assertions) {
        handler.fence.run(asserts(assertions, Assertion.NO_SUCCEED, Assertion.NO_PRECEDE, "fence"));
    }

    @Override
    public Exposure post(int... origins) {
        return handler.postStart.post(origins);
    }

    @Override
    public Exposure post(int[] origins, Assertion... assertions) {
        var _ = hasNoCheck(assertions, "post");
        return post(origins);
    }

    @Override
    public Epoch start(int... targets) {
        return handler.postStart.start(targets, false);
    }

    @Override
    public Epoch start(int[] targets, Assertion... assertions) {
        var _ = hasNoCheck(assertions, "start");
        return start(targets);
    }

    @Override
    public Epoch exchange(int... neighbours) {
        return handler.postStart.start(neighbours, true);
    }

    @Override
    public Epoch lockExclusive(int rank, Assertion... assertions) {
        return handler.locks.lock(
                rank, hasNoCheck(assertions, "lockExclusive") ? LockMode.UNCHECKED_EXCLUSIVE : LockMode.EXCLUSIVE);
    }

    @Override
    public Epoch lockShared(int rank, Assertion... assertions) {
        return handler.locks.lock(
                rank, hasNoCheck(assertions, "lockShared") ? LockMode.UNCHECKED_SHARED : LockMode.SHARED);
    }

    @Override
    public Epoch lockAll(Assertion... assertions) {
        return handler.locks.lock(
                context.self(), hasNoCheck(assertions, "lockAll") ? LockMode.UNCHECKED_ALL : LockMode.ALL);
    }

    @Override
    public void flush(int rank) {
        Target target = flush(rank, Flush.REMOTE, "flush");
        // A put to another host is no store of this thread.
        if (target == null || target.isOnThisHost) {
            VarHandle.fullFence();
        }
    }

    @Override
    public void flushLocal(int rank) {
        flush(rank, Flush.LOCAL, "flushLocal");
        // A get on this host is a plain load, which a later one could pass.
        VarHandle.acquireFence();
    }

    @Override
    public void flushAll() {
        handler.epochs.flush(EpochState.ALL, Flush.REMOTE);
        VarHandle.fullFence();
    }

    @Override
    public void flushLocalAll() {
        handler.epochs.flush(EpochState.ALL, Flush.LOCAL);
        VarHandle.acquireFence();
    }

    @Override
    public void sync() {
        context.engine().runLocked(polling);
        VarHandle.fullFence();
    }

    /** A loop that calls {@code sync} is waiting for a put, which may arrive only through a poll. */
    private void poll() {
        context.requireOpen("sync");
        context.engine().poll();
        context.engine().letOthersIn();
    }

    @Override
    public void free() {
        context.engine().runLocked(handler::free);
    }

    @Override
    public void close() {
        context.engine().runLocked(handler::close);
    }

    /** The target, if there is such a rank and it has been used before. */
    private @Nullable Target known(int rank) {
        return rank >= 0 && rank < table.length ? table[rank] : null;
    }

    /** Opens the gate for an epoch's first put, so that it too can be a plain copy. */
    private boolean admitsOnceOpen(Target target, long offset, MemorySegment source) {
        return target.maps(offset, source.byteSize())
                && source.scope().isAlive()
                && source.isAccessibleBy(Thread.currentThread())
                && handler.epochs.admit(target.member, "put").admitsAtOnce(offset, source.byteSize());
    }

    private void store(int rank, long offset, ValueLayout layout, Element element, long bits) {
        operations.requireAligned(layout, offset, "put");
        Target target = known(rank);
        if (target != null && target.admitsAtOnce(offset, element.bytes())) {
            Words.store(target.mapping, offset, element.bytes(), bits);
        } else {
            operations.word(PUT, rank, offset, element, Op.REPLACE, bits, 0);
        }
    }

    private long load(int rank, long offset, ValueLayout layout, Element element) {
        operations.requireAligned(layout, offset, "get");
        Target target = known(rank);
        long bits = target != null && target.admitsAtOnce(offset, element.bytes())
                ? Words.load(target.mapping, offset, element.bytes())
                : operations.word(GET, rank, offset, element, Op.NO_OP, 0, 0);
        // This get is complete on return, as after a local flush.
        VarHandle.acquireFence();
        return bits;
    }

    /** The call's name is a literal, since the JIT does not treat {@code opcode.call} as a constant. */
    private long update(boolean fetches, int rank, long offset, ValueLayout layout, Element element, Op op, long bits) {
        Opcode opcode = fetches ? FETCH_AND_OP : ACCUMULATE;
        operations.requireAtomic(layout, element, op, offset, fetches ? "fetchAndOp" : "accumulate");
        Target target = known(rank);
        return target != null && target.admitsAtOnce(offset, element.bytes())
                ? target.path.word(opcode, offset, element, op, bits, 0)
                : operations.word(opcode, rank, offset, element, op, bits, 0);
    }

    private long swap(int rank, long offset, ValueLayout layout, Element element, long expected, long value) {
        operations.requireAtomic(layout, element, Op.SUM, offset, "compareAndExchange");
        Target target = known(rank);
        return target != null && target.admitsAtOnce(offset, element.bytes())
                ? target.path.compareAndExchange(offset, element, expected, value)
                : operations.word(COMPARE_AND_EXCHANGE, rank, offset, element, Op.SUM, value, expected);
    }

    private @Nullable Target flush(int rank, Flush depth, String call) {
        Target target = known(rank);
        if ((target == null || !target.isFlushed()) && operations.isTarget(rank, call)) {
            handler.epochs.flush(rank, depth);
        }
        return target;
    }

    /** Refuses any assertion but {@link Assertion#NO_CHECK}, and tells whether that was given. */
    private boolean hasNoCheck(Assertion[] assertions, String call) {
        return asserts(assertions, Assertion.NO_CHECK, Assertion.NO_CHECK, call);
    }

    /** Refuses any assertion but these two, and tells whether {@code wanted} was given. */
    private boolean asserts(Assertion[] given, Assertion wanted, Assertion alsoAllowed, String call) {
        boolean found = false;
        for (Assertion assertion : given) {
            if (requireNonNull(assertion) != wanted && assertion != alsoAllowed) {
                throw new IllegalArgumentException(context.cannot(call) + assertion + " does not apply to this call");
            }
            found |= assertion == wanted;
        }
        return found;
    }

    private static long ordered(ValueLayout layout, long bits) {
        return layout.order() == ByteOrder.nativeOrder() ? bits : Long.reverseBytes(bits);
    }

    private static int ordered(ValueLayout layout, int bits) {
        return layout.order() == ByteOrder.nativeOrder() ? bits : Integer.reverseBytes(bits);
    }
}
