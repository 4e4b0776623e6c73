package dev.oriel.progress;

import dev.oriel.Request;
import dev.oriel.Status;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What all requests share: one outcome, set under the engine's lock. The methods of {@link Request} take the lock. */
public abstract class PendingRequest implements Request {
    final Engine engine;
    private final String what;
    private final int rank;
    private @Nullable Wait waiter;
    private @Nullable Status status;
    private @Nullable RuntimeException failure;
    private @Nullable CompletableFuture<Status> future;

    /** {@code what} and {@code rank} describe a wait for this request, as in {@link Engine#await}. */
    protected PendingRequest(Engine engine, String what, int rank) {
        this.engine = engine;
        this.what = what;
        this.rank = rank;
    }

    /** Looks whether the request can end, and if so completes it or throws. Called while it is pending. */
    protected abstract void check();

    /** Makes sure that the request ends though no thread waits for it. Called when its first future is made. */
    protected void keepChecking() {
        engine.addTask(() -> settle() ? Task.DONE : Task.IDLE);
    }

    protected Wait.@Nullable Detail detail() {
        return null;
    }

    /** Whether all that could let {@link #check} end the request now calls {@link #wake}. */
    protected boolean isWokenDirectly() {
        return false;
    }

    /** Makes the threads that wait for this request check it again. */
    public final void wake() {
        if (waiter != null) {
            waiter.wake();
        }
        engine.wakeSleepers();
    }

    public final boolean isDone() {
        return status != null || failure != null;
    }

    public final void complete(Status outcome) {
        if (!isDone()) {
            status = outcome;
            announce();
        }
    }

    public final void fail(RuntimeException cause) {
        if (!isDone()) {
            failure = cause;
            announce();
        }
    }

    @Override
    public final boolean test() {
        return engine.locked(this, PendingRequest::pollOnce);
    }

    @Override
    public final Status await() {
        return engine.locked(this, request -> request.awaitAtMost(null));
    }

    @Override
    public final Status await(Duration timeout) {
        Objects.requireNonNull(timeout);
        return engine.locked(() -> awaitAtMost(timeout));
    }

    @Override
    public boolean cancel() {
        return false;
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        return engine.locked(() -> {
            if (future == null) {
                if (settle()) {
                    return failure != null
                            ? CompletableFuture.failedFuture(failure)
                            : CompletableFuture.completedFuture(outcome());
                }
                future = new CompletableFuture<>();
                engine.withFutures.add(this);
                keepChecking();
            }
            // It is a copy, so that one caller cannot complete what another is waiting on.
            return future.copy();
        });
    }

    /** Checks if need be, and tells whether the request has ended. */
    final boolean settle() {
        if (!isDone()) {
            try {
                check();
            } catch (WrongThreadException e) {
                throw e;
            } catch (RuntimeException e) {
                fail(e);
            }
        }
        if (!isDone() && engine.isHalted()) {
            fail(engine.haltedIn(what));
        }
        return isDone();
    }

    private boolean pollOnce() {
        if (!settle()) {
            engine.poll();
        }
        if (!settle()) {
            return false;
        }
        var _ = outcome();
        return true;
    }

    private Status awaitAtMost(@Nullable Duration timeout) {
        Wait wait = engine.await(what, rank);
        try (wait) {
            while (!settle()) {
                waiter = waiter == null ? wait : waiter;
                wait.ignoreTraffic(waiter == wait && isWokenDirectly());
                wait.describeBy(detail());
                wait.throwIfInterrupted();
                wait.throwAfter(timeout);
                wait.pause();
            }
            return outcome();
        } finally {
            waiter = waiter == wait ? null : waiter;
        }
    }

    private Status outcome() {
        if (failure != null) {
            throw failure;
        }
        return Objects.requireNonNull(status);
    }

    private void announce() {
        wake();
        CompletableFuture<Status> waiting = future;
        if (waiting != null) {
            engine.withFutures.remove(this);
            // Its dependents are the user's code, which may block.
            Thread.startVirtualThread(() -> {
                if (failure != null) {
                    waiting.completeExceptionally(failure);
                } else {
                    waiting.complete(outcome());
                }
            });
        }
    }
}
