package dev.oriel.data;

import dev.oriel.Communicator;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.Status;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Several gets as one request. It completes only when all have, even if one fails, so that the caller may then reuse
 * the buffer.
 */
final class CompositeRequest implements Request {
    private final List<Request> parts;
    private final Status status;

    CompositeRequest(List<Request> parts, long bytes) {
        this.parts = parts;
        status = new Status(Communicator.NO_RANK, Communicator.ANY_TAG, bytes);
    }

    @Override
    public boolean test() {
        return finish(Request::test);
    }

    @Override
    public Status await() {
        Request.awaitAll(parts.toArray(Request[]::new));
        return status;
    }

    @Override
    public Status await(Duration timeout) {
        long start = System.nanoTime();
        if (!finish(part -> endsWithin(part, timeout.minusNanos(System.nanoTime() - start)))) {
            throw new OrielTimeoutException("A box of " + status.bytes() + " bytes did not arrive in " + timeout);
        }
        return status;
    }

    @Override
    public boolean cancel() {
        return false;
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        CompletableFuture<?>[] futures = parts.stream().map(Request::toFuture).toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(futures).thenApply(_ -> status);
    }

    /** Returns false at the first part that is pending. If none is, throws the first failure. */
    private boolean finish(Predicate<Request> hasEnded) {
        RuntimeException failure = null;
        for (Request part : parts) {
            try {
                if (!hasEnded.test(part)) {
                    return false;
                }
            } catch (RuntimeException e) {
                failure = Objects.requireNonNullElse(failure, e);
            }
        }
        if (failure != null) {
            throw failure;
        }
        return true;
    }

    private static boolean endsWithin(Request part, Duration timeout) {
        try {
            part.await(timeout.isNegative() ? Duration.ZERO : timeout);
            return true;
        } catch (OrielTimeoutException pending) {
            return false;
        }
    }
}
