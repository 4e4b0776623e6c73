package mpi;

import static java.util.Objects.requireNonNull;

import dev.oriel.TruncatedMessageException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operation under way: Oriel's request, and what is left to do once that has completed. */
final class Pending {
    final dev.oriel.Request request;
    private final Function<dev.oriel.Status, Status> finish;
    private final Errors errors;
    private Runnable onTruncation = () -> {};
    private Runnable onEnd = () -> {};
    private boolean isCancelled;
    private @Nullable Status outcome;
    private @Nullable RuntimeException failure;

    Pending(dev.oriel.Request request, Errors errors, Function<dev.oriel.Status, Status> finish) {
        this.request = request;
        this.errors = errors;
        this.finish = finish;
    }

    Pending(dev.oriel.Request request, Errors errors) {
        this(request, errors, Status::new);
    }

    Pending onTruncation(Runnable action) {
        onTruncation = action;
        return this;
    }

    /** Has an action run once, when nothing else is left to do. */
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

    /** Whether what was left to do has been done too. */
    boolean hasEnded() {
        return outcome != null || failure != null;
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
        end();
        if (failure != null) {
            throw errors.handle(failure);
        }
        return requireNonNull(outcome);
    }

    /** Has the operation end by itself, for a program that will not ask for the outcome. */
    void detach() {
        if (isDone()) {
            end();
        } else {
            var _ = errors.get(request::toFuture).whenComplete((_, _) -> end());
        }
    }

    /** Waits, and keeps the outcome, since what is left to do can be done only once. */
    private void end() {
        if (hasEnded()) {
            return;
        }
        dev.oriel.Status found = null;
        try {
            found = request.await();
        } catch (RuntimeException e) {
            // An interrupt leaves the request pending, unless that has completed meanwhile.
            if (!isDone()) {
                throw errors.handle(e);
            }
        }
        try {
            outcome = isCancelled ? new Status() : finish.apply(found != null ? found : request.await());
            outcome.setCancelled(isCancelled);
        } catch (TruncatedMessageException e) {
            failure = e;
            errors.run(onTruncation);
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            onEnd.run();
            onEnd = () -> {};
        }
    }
}
