package dev.oriel;

import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Requests;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * An operation under way. It completes exactly once, with a {@link Status} or with the exception that the blocking call
 * would have thrown; asking again gives the same outcome. Until then, do not change its source or access its
 * destination.
 *
 * <p>A receive or a get completes when the data has arrived. A send, a put or an accumulate completes when its source
 * may be reused, which is before the data is visible at the target: that takes a flush or the end of the epoch.
 */
public interface Request {
    /**
     * Returns whether the operation has completed, without waiting.
     *
     * @throws OrielException if the operation failed
     */
    boolean test();

    /**
     * Waits for the operation to complete.
     *
     * @throws OrielException if the operation failed; or if the thread is interrupted, which leaves its interrupt flag
     *     set and the request pending
     * @throws java.util.concurrent.CancellationException if the request was cancelled
     */
    Status await();

    /**
     * Waits as {@link #await()} does, for a limited time.
     *
     * @throws OrielTimeoutException if the time passes first, which leaves the request pending
     */
    Status await(Duration timeout);

    /**
     * Cancels a receive that no message has matched yet. Nothing else can be cancelled.
     *
     * @return whether this call cancelled the request
     */
    boolean cancel();

    /**
     * Returns a future that completes as this request does. Its dependent actions never run on Oriel's progress thread.
     *
     * @throws IllegalStateException if this is a receive into confined memory, which only its owner can fill
     */
    CompletableFuture<Status> toFuture();

    /**
     * Waits for all the requests, even after one has failed, so that all their buffers may be reused on return. Only an
     * interrupt leaves some pending.
     *
     * @throws RuntimeException the first exception that {@link #await()} threw, with later ones suppressed
     */
    static void awaitAll(Request... requests) {
        RuntimeException first = null;
        for (Request request : requests) {
            try {
                request.await();
            } catch (RuntimeException e) {
                first = FirstFailure.merge(first, e);
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /**
     * Waits until one of the requests has completed. Its {@link #await()} then gives the outcome at once. A request
     * that completed earlier counts too, so leave it out of the next call.
     *
     * @return the index of a completed request
     * @throws IllegalArgumentException if there are no requests
     * @throws OrielException if the thread is interrupted; its interrupt flag stays set
     */
    static int awaitAny(Request... requests) {
        return Requests.awaitAny(requests);
    }
}
