package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.Status;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Packing;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import dev.oriel.progress.Wait;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A program's handle on a transfer. */
final class MessageRequest extends PendingRequest {
    private final Context context;
    private final @Nullable Transfer transfer;
    private final Status sent;

    /** A confined destination, which its owner fills from the receive's private buffer. */
    private @Nullable MemorySegment confined;

    private @Nullable CompiledType confinedType;

    /** Without a transfer, the request is complete with the status. */
    MessageRequest(Context context, @Nullable Transfer transfer, Status sent) {
        super(
                context.engine(),
                transfer instanceof Receive ? "a message" : "a message to be received",
                transfer == null || transfer.peer < 0 ? -1 : context.group().rankOf(transfer.peer));
        this.context = context;
        this.transfer = transfer;
        this.sent = sent;
        if (transfer != null) {
            transfer.request = this;
        }
    }

    void fillLater(MemorySegment destination, @Nullable CompiledType type) {
        confined = destination;
        confinedType = type;
    }

    void onDone() {
        requireNonNull(transfer).messages.watched.remove(transfer);
        if (confined == null) {
            conclude();
        } else {
            wake();
        }
    }

    @Override
    protected void check() {
        if (transfer != null && !transfer.done) {
            transfer.check();
        }
        if (transfer == null || transfer.done) {
            fillConfined();
            conclude();
        } else if (transfer.isDetached()) {
            complete(sent);
        }
    }

    @Override
    protected Wait.@Nullable Detail detail() {
        return transfer instanceof Receive receive ? receive : null;
    }

    @Override
    protected boolean isWokenDirectly() {
        return transfer != null && transfer.isDormant();
    }

    @Override
    protected void keepChecking() {
        Transfer pending = requireNonNull(transfer);
        pending.messages.watched.add(pending);
    }

    @Override
    public boolean cancel() {
        return context.engine()
                .locked(() -> transfer instanceof Receive receive && receive.withdraw(Messages.cancellation(context)));
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        if (confined != null) {
            throw Arguments.noFutureForConfined(context);
        }
        return super.toFuture();
    }

    private void fillConfined() {
        if (confined != null && transfer != null && transfer.memory.byteSize() > 0) {
            try {
                Packing.unpack(transfer.memory, 0, confined, confinedType, 0, transfer.memory.byteSize());
            } catch (IllegalStateException arenaClosed) {
                transfer.onBufferLost();
            }
        }
    }

    private void conclude() {
        if (transfer != null) {
            transfer.release();
        }
        if (transfer != null && transfer.failure != null) {
            fail(transfer.failure);
        } else {
            complete(transfer instanceof Receive receive ? receive.status() : sent);
        }
    }
}
