package dev.oriel.window;

import dev.oriel.Status;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import org.jspecify.annotations.Nullable;

/** An operation that is done with its buffers once its target's counts have passed those taken here. */
final class TransferRequest extends PendingRequest {
    private final @Nullable Outstanding outstanding;
    private final @Nullable Faults faults;
    private final Status status;
    private final long replies;
    private final long payload;
    private final long cardPosition;

    /** Without anything outstanding, the operation was complete when its call returned. */
    TransferRequest(
            Context context,
            Status status,
            @Nullable Outstanding outstanding,
            @Nullable Faults faults,
            boolean fetches) {
        super(
                context.engine(),
                "a transfer",
                status.source() < 0 ? -1 : context.group().rankOf(status.source()));
        this.status = status;
        this.outstanding = outstanding;
        this.faults = faults;
        replies = outstanding != null && fetches ? outstanding.replies.asked() : 0;
        payload = outstanding != null ? outstanding.lastPayload() : 0;
        cardPosition = outstanding != null ? outstanding.cardBusyUntil() : 0;
    }

    @Override
    protected void check() {
        if (outstanding == null || outstanding.test(replies, payload, cardPosition, "finish a transfer")) {
            if (faults != null) {
                faults.throwFirst();
            }
            complete(status);
        }
    }
}
