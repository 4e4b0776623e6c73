package dev.oriel.progress;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Request;
import java.util.Arrays;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.IdleStrategy;

/** Waiting for several requests. */
public final class Requests {

    /** A request that the checker or the profiler has put around one of the engine's. */
    public interface Wrapper extends Request {
        /** Waits for any of the requests, which are all wrappers. */
        int awaitAny(Request[] requests);
    }

    private Requests() {}

    /** Returns the index of a request that has completed, perhaps with a failure. Takes the lock. */
    public static int awaitAny(Request[] requests) {
        if (requests.length == 0) {
            throw new IllegalArgumentException("awaitAny needs at least one request");
        }
        if (requests[0] instanceof Wrapper wrapper && Arrays.stream(requests).allMatch(Wrapper.class::isInstance)) {
            int index = wrapper.awaitAny(requests);
            // The program may never await this request, so a test lets the wrapper see that it has ended.
            var _ = hasEnded(requests[index]);
            return index;
        }
        if (!(requests[0] instanceof PendingRequest first) || !allBelongTo(first.engine, requests)) {
            return testInTurn(requests);
        }
        return first.engine.locked(() -> awaitAny(first.engine, requests));
    }

    private static int awaitAny(Engine engine, Request[] requests) {
        try (Wait wait = engine.await("one of several requests", -1)) {
            while (true) {
                for (int i = 0; i < requests.length; i++) {
                    if (((PendingRequest) requests[i]).settle()) {
                        return i;
                    }
                }
                wait.throwIfInterrupted();
                wait.pause();
            }
        }
    }

    /** For requests that wrap others, as a distributed array's do. Testing one drives progress. */
    private static int testInTurn(Request[] requests) {
        IdleStrategy backoff = new BackoffIdleStrategy(0, 0, 1_000, 1_000_000);
        while (true) {
            for (int i = 0; i < requests.length; i++) {
                if (hasEnded(requests[i])) {
                    return i;
                }
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new OrielException("A thread was interrupted while it waited for one of several requests");
            }
            backoff.idle();
        }
    }

    private static boolean hasEnded(Request request) {
        requireNonNull(request);
        try {
            return request.test();
        } catch (WrongThreadException e) {
            throw e;
        } catch (RuntimeException thrownAgainByAwait) {
            return true;
        }
    }

    private static boolean allBelongTo(Engine engine, Request[] requests) {
        for (Request request : requests) {
            if (!(request instanceof PendingRequest pending) || pending.engine != engine) {
                return false;
            }
        }
        return true;
    }
}
