package dev.oriel.data;

import dev.oriel.Communicator;
import dev.oriel.OrielTimeoutException;
import dev.oriel.Request;
import dev.oriel.Status;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * An update of the ghosts that has been sent. The first {@code test} or {@code await} after the neighbours' data has
 * arrived unpacks it.
 */
final class GhostRequest implements Request {
    private final GhostExchange exchange;
    private final long update;

    GhostRequest(GhostExchange exchange, long update) {
        this.exchange = exchange;
        this.update = update;
    }

    @Override
    public boolean test() {
        try {
            exchange.finish(update, Duration.ZERO);
            return true;
        } catch (OrielTimeoutException pending) {
            return false;
        }
    }

    @Override
    public Status await() {
        exchange.finish(update, null);
        return new Status(Communicator.NO_RANK, Communicator.ANY_TAG, exchange.ghostBytes());
    }

    @Override
    public Status await(Duration timeout) {
        exchange.finish(update, timeout);
        return await();
    }

    @Override
    public boolean cancel() {
        return false;
    }

    @Override
    public CompletableFuture<Status> toFuture() {
        return CompletableFuture.supplyAsync(this::await, Thread::startVirtualThread);
    }
}
