package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.group.Context;
import dev.oriel.transport.BufferOwner;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** Keeps the first error of operations that failed after their call had returned, until someone can be told. */
final class Faults implements BufferOwner {
    // What a target can answer.
    static final int NONE = 0;
    static final int OUT_OF_BOUNDS = 1;
    static final int WITHDRAWN = 2;
    static final int CARD_BROKEN = 3;

    private final Context context;
    private final int target;
    private final @Nullable Faults fallback;
    private @Nullable RuntimeException first;

    /** The errors of the operations that fall back on this. Each may yet be thrown by its own request. */
    private @Nullable SequencedSet<RuntimeException> ofRequests;

    /** An error also goes to the fallback, if any, and stays there unless it is thrown here first. */
    Faults(Context context, int target, @Nullable Faults fallback) {
        this.context = context;
        this.target = target;
        this.fallback = fallback;
    }

    void add(int code, long offset, long bytes) {
        if (first == null) {
            add(exceptionFor(code, offset, bytes));
        }
    }

    @Override
    public void onBufferLost() {
        add(new IllegalStateException(context.cannot("finish an operation on rank " + target)
                + "its buffer's arena was closed. A buffer is busy until a flush or the end of the epoch"));
    }

    boolean isEmpty() {
        return first == null && (ofRequests == null || ofRequests.isEmpty());
    }

    void throwFirst() {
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
                fallback.addOfRequest(fault);
            }
        }
    }

    private void addOfRequest(RuntimeException fault) {
        if (ofRequests == null) {
            ofRequests = new LinkedHashSet<>();
        }
        ofRequests.add(fault);
    }

    private RuntimeException exceptionFor(int code, long offset, long bytes) {
        String call = "reach " + bytes + " bytes at offset " + offset + " of rank " + target;
        return switch (code) {
            case OUT_OF_BOUNDS ->
                new IndexOutOfBoundsException(context.cannot(call)
                        + "they are not within one attached segment. Use an offset that attach() returned there,"
                        + " and finish before detach()");
            case WITHDRAWN -> context.left(target, call);
            default -> new OrielException(context.cannot(call) + "its RDMA card has failed");
        };
    }
}
