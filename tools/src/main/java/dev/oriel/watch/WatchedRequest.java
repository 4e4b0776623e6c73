package dev.oriel.watch;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.progress.Requests;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A request that notifies the watcher of its completion before the program can see it. */
final class WatchedRequest implements Requests.Wrapper {
    private final Watched owner;
    private final Call begun;
    private final Request request;

    WatchedRequest(Watched owner, Call begun, Request request) {
        this.owner = owner;
        this.begun = begun;
        this.request = request;
    }

    @Override
    public boolean test() {
        return owner.get(callTo("test"), () -> {
            boolean ended = noticingFailure(request::test);
            if (ended) {
                begun.ended(request.await());
            }
            return ended;
        });
    }

    @Override
    public Status await() {
        return owner.get(callTo("await"), () -> ended(noticingFailure(request::await)));
    }

    @Override
    public Status await(Duration timeout) {
        requireNonNull(timeout);
        return owner.get(callTo("await"), () -> ended(noticingFailure(() -> request.await(timeout))));
    }

    @Override
    public boolean cancel() {
        boolean cancelled = request.cancel();
        if (cancelled) {
            begun.ended(new Status(Communicator.NO_RANK, Communicator.ANY_TAG, 0));
        }
        return cancelled;
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        CompletableFuture<Status> future = request.toFuture();
        CompletableFuture<Status> watched = new CompletableFuture<>();
        var _ = future.whenComplete((status, failure) -> {
            begun.ended(status);
            var _ = failure == null ? watched.complete(status) : watched.completeExceptionally(failure);
        });
        return watched;
    }

    @Override
    public int awaitAny(Request[] requests) {
        Request[] inner = Arrays.stream(requests)
                .map(watched -> ((WatchedRequest) watched).request)
                .toArray(Request[]::new);
        return owner.get(owner.call(Call.Kind.OTHER, "awaitAny"), () -> Request.awaitAny(inner));
    }

    private Call callTo(String verb) {
        return owner.call(Call.Kind.OTHER, verb + " of " + begun.name);
    }

    private Status ended(Status status) {
        begun.ended(status);
        return status;
    }

    private <T> T noticingFailure(Supplier<T> body) {
        try {
            return body.get();
        } catch (OrielTimeoutException | WrongThreadException stillPending) {
            throw stillPending;
        } catch (RuntimeException e) {
            if (!Thread.currentThread().isInterrupted()) {
                begun.ended(null);
            }
            throw e;
        }
    }
}
