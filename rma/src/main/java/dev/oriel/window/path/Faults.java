package dev.oriel.window.path;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.group.Context;
import dev.oriel.transport.BufferOwner;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.WindowRecords.Fault;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Keeps the first error of the operations that failed after their call had returned, until a later call throws it. */
public final class Faults implements BufferOwner {
    private final Context context;
    private final int target;
    private final @Nullable Faults fallback;
    private @Nullable RuntimeException first;
    /** The errors of requests that have this as their fallback, and that have not thrown them yet. */
    private @Nullable SequencedSet<RuntimeException> ofRequests;

    /** A request's fallback is its target's faults, so a flush throws its error if the request has not. */
    Faults(Context context, int target, @Nullable Faults fallback) {
        this.context = context;
        this.target = target;
        this.fallback = fallback;
    }

    void add(Incoming fault) {
        add(fault.getInt(Fault.CAUSE), fault.getLong(Fault.OFFSET), fault.getLong(Fault.BYTES));
    }

    /** The cause is one of those in {@link Fault}. */
    public void add(int cause, long offset, long bytes) {
        if (first == null) {
            add(exceptionFor(cause, "reach " + bytes + " bytes at offset " + offset + " of rank " + target));
        }
    }

    @Override
    public void onBufferLost() {
        add(
                new IllegalStateException(
                        context.cannot("finish an operation on rank " + target)
                                + "its buffer's arena was closed, or its file cut short. A buffer is busy until a flush or the end of the epoch"));
    }

    boolean isEmpty() {
        return first == null && (ofRequests == null || ofRequests.isEmpty());
    }

    public void throwFirst() {
        if (!isEmpty()) {
            RuntimeException fault =
                    first != null ? first : requireNonNull(ofRequests).getFirst();
            first = null;
            ofRequests = null;
            if (fallback != null && fallback.ofRequests != null) {
                fallback.ofRequests.remove(fault);
            }
            throw fault;
        }
    }

    private void add(RuntimeException fault) {
        if (first == null) {
            first = fault;
            if (fallback != null) {
                fallback.ofRequests = Objects.requireNonNullElseGet(fallback.ofRequests, LinkedHashSet::new);
                fallback.ofRequests.add(fault);
            }
        }
    }

    private RuntimeException exceptionFor(int cause, String call) {
        return switch (cause) {
            case Fault.OUT_OF_BOUNDS ->
                new IndexOutOfBoundsException(context.cannot(call)
                        + "they are not within one attached segment. Use an offset that attach() returned there,"
                        + " and finish before detach()");
            case Fault.WITHDRAWN -> context.left(target, call);
            case Fault.MEMORY_FAULTS ->
                new OrielException(context.cannot(call)
                        + "that memory maps a file that has been cut short, or whose disk is full");
            default -> new OrielException(context.cannot(call) + "its RDMA NIC has failed");
        };
    }
}
