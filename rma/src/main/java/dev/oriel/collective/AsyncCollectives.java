package dev.oriel.collective;

import static java.lang.foreign.MemorySegment.NULL;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Context;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Starts asynchronous collectives. It checks arguments at once, and copies confined memory for the helper thread. */
public final class AsyncCollectives {
    private final Context context;
    private final Collectives collectives;
    private final CollectiveQueue queue;
    private final Consumer<Runnable> inTurn;
    private final Operands operands;

    /** {@code inTurn} runs its argument under the lock, and refuses while another thread is in a collective. */
    public AsyncCollectives(
            Context context, Collectives collectives, CollectiveQueue queue, Consumer<Runnable> inTurn) {
        this.context = context;
        this.collectives = collectives;
        this.queue = queue;
        this.inTurn = inTurn;
        operands = new Operands(context);
    }

    public Request barrier() {
        return start("barrier", NULL, NULL, (_, _) -> collectives.barrier("barrier"));
    }

    public Request broadcast(int root, MemorySegment data) {
        String call = "broadcast";
        if (operands.isRoot(root, call)) {
            operands.source(data, call);
            return start(call, data, NULL, (in, _) -> collectives.broadcast(root, in));
        }
        operands.result(data, call);
        return start(call, NULL, data, (_, out) -> collectives.broadcast(root, out));
    }

    public Request reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        String call = "reduce";
        MemorySegment wanted = operands.isRoot(root, call) ? requireNonNull(result) : null;
        operands.element(layout, op, call);
        operands.reduced(source, wanted, layout, call);
        return start(
                call,
                source,
                wanted == null ? NULL : wanted,
                (in, out) -> collectives.reduce(root, in, out, layout, op));
    }

    public Request allReduce(MemorySegment source, MemorySegment result, MemoryLayout layout, Op op) {
        String call = "allReduce";
        operands.element(layout, op, call);
        operands.reduced(source, requireNonNull(result), layout, call);
        return start(call, source, result, (in, out) -> collectives.allReduce(in, out, layout, op));
    }

    public Request allGather(MemorySegment source, MemorySegment result) {
        operands.gathered(source, result, "allGather");
        return start("allGather", source, result, (in, out) -> collectives.allGather("allGather", in, out));
    }

    public Request allToAll(MemorySegment source, MemorySegment result) {
        operands.exchanged(source, result, "allToAll");
        return start("allToAll", source, result, collectives::allToAll);
    }

    private Request start(
            String call,
            MemorySegment source,
            MemorySegment result,
            BiConsumer<MemorySegment, MemorySegment> blocking) {
        MemorySegment in = Buffers.isConfined(source) ? sharedLike(source).copyFrom(source) : source;
        boolean isConfined = Buffers.isConfined(result);
        MemorySegment out = !isConfined ? result : Operands.areOne(source, result) ? in : sharedLike(result);
        Runnable collective = () -> {
            collectives.begin(call);
            try {
                blocking.accept(in, out);
            } catch (RuntimeException e) {
                collectives.onFailure(e);
                throw e;
            }
        };
        CollectiveRequest request = new CollectiveRequest(context, call, collective, out, isConfined ? result : null);
        inTurn.accept(() -> {
            context.requireOpen(call);
            queue.add(request);
        });
        return request;
    }

    private static MemorySegment sharedLike(MemorySegment confined) {
        return Arena.ofAuto().allocate(confined.byteSize(), Long.BYTES);
    }
}
