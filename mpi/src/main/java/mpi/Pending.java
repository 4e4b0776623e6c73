package mpi;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operation under way: Oriel's request, and what is left to do once that has completed. */
final class Pending {
    final dev.oriel.Request request;
    private final Function<dev.oriel.Status, Status> finish;
    private final Errors errors;
    private Runnable onEnd = () -> {};
    private boolean isCancelled;
    private @Nullable Status outcome;

    Pending(dev.oriel.Request request, Errors errors, Function<dev.oriel.Status, Status> finish) {
        this.request = request;
        this.errors = errors;
        this.finish = finish;
    }

    Pending(dev.oriel.Request request, Errors errors) {
        this(request, errors, Status::new);
    }

    /** Has an action run once, when the program learns the outcome. */
    Pending onEnd(Runnable action) {
        onEnd = action;
        return this;
    }

    boolean isDone() {
        try {
            return request.test();
        } catch (RuntimeException thrownAgainByAwait) {
            return true;
        }
    }

    void cancel() {
        isCancelled |= request.cancel();
    }

    /**
     * Waits until {@link #await} will not have to. A blocking call does that, since an interrupt would otherwise end it
     * while its buffer is still in use. The thread keeps its flag.
     */
    Pending settle() {
        boolean wasInterrupted = false;
        try {
            while (true) {
                try {
                    var _ = request.await();
                    return this;
                } catch (RuntimeException e) {
                    if (isDone()) {
                        return this;
                    } else if (!Thread.interrupted()) {
                        throw errors.handle(e);
                    }
                    wasInterrupted = true;
                }
            }
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    Status await() {
        if (outcome == null) {
            try {
                outcome = isCancelled ? new Status() : finish.apply(request.await());
                outcome.setCancelled(isCancelled);
            } catch (RuntimeException e) {
                throw errors.handle(e);
            } finally {
                // An interrupt leaves the request pending.
                if (outcome != null || isDone()) {
                    onEnd.run();
                    onEnd = () -> {};
                }
            }
        }
        return outcome;
    }
}
