package dev.oriel.check;

import dev.oriel.Request;
import dev.oriel.Status;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A request that tells the checker of its completion before it tells the program, maybe more than once. */
final class CheckedRequest implements Request {
    private final Request request;
    private final Runnable onCompletion;

    CheckedRequest(Request request, Runnable onCompletion) {
        this.request = request;
        this.onCompletion = onCompletion;
    }

    @Override
    public boolean test() {
        return request.test() && completed(true);
    }

    @Override
    public Status await() {
        return completed(request.await());
    }

    @Override
    public Status await(Duration timeout) {
        return completed(request.await(timeout));
    }

    @Override
    public boolean cancel() {
        return request.cancel();
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        return request.toFuture().thenApply(this::completed);
    }

    private <T> T completed(T outcome) {
        onCompletion.run();
        return outcome;
    }
}
