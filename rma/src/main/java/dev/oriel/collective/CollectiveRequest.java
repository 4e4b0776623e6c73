package dev.oriel.collective;

import dev.oriel.Communicator;
import dev.oriel.Status;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A blocking collective that another thread makes for the program. */
final class CollectiveRequest extends PendingRequest {
    private final Context context;
    private final Runnable collective;
    private final MemorySegment result;
    private final @Nullable MemorySegment confined;
    private boolean hasResult;

    /** If the program's buffer is confined, the collective writes to {@code result}, which its owner then copies. */
    CollectiveRequest(
            Context context, String call, Runnable collective, MemorySegment result, @Nullable MemorySegment confined) {
        super(context.engine(), call, -1);
        this.context = context;
        this.collective = collective;
        this.result = result;
        this.confined = confined;
    }

    void run() {
        try {
            collective.run();
        } catch (RuntimeException e) {
            fail(e);
            return;
        }
        hasResult = true;
        if (confined == null) {
            check();
        } else {
            context.engine().wakeSleepers();
        }
    }

    @Override
    protected void check() {
        if (hasResult) {
            if (confined != null) {
                confined.copyFrom(result);
            }
            complete(new Status(Communicator.NO_RANK, Communicator.ANY_TAG, result.byteSize()));
        }
    }

    /** Nothing needs checking, since the helper thread completes the request. */
    @Override
    protected void keepChecking() {}

    @Override
    public CompletableFuture<Status> toFuture() {
        if (confined != null) {
            throw Arguments.noFutureForConfined(context);
        }
        return super.toFuture();
    }
}
