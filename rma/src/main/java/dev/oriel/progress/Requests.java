package dev.oriel.progress;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Request;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Waiting for several requests. */
public final class Requests {
    private static final long FIRST_NAP_NANOS = 1_000;
    private static final long LONGEST_NAP_NANOS = 1_000_000;

    /** A request that watches another. */
    public interface Wrapper extends Request {
        Request inner();

        /** Runs a wait for several requests, of which this is the first. */
        int awaitAny(Supplier<Integer> wait);
    }

    private Requests() {}

    /** Returns the index of a request that has completed, perhaps with a failure. Takes the lock. */
    public static int awaitAny(Request[] requests) {
        if (requests.length == 0) {
            throw new IllegalArgumentException("awaitAny needs at least one request");
        }
        if (requests[0] instanceof Wrapper wrapper && Arrays.stream(requests).allMatch(Wrapper.class::isInstance)) {
            int index = wrapper.awaitAny(() -> awaitAny(Arrays.stream(requests)
                    .map(request -> ((Wrapper) request).inner())
                    .toArray(Request[]::new)));
            // The program may take this for the end, and never await it.
            var _ = hasEnded(requests[index]);
            return index;
        }
        if (!(requests[0] instanceof PendingRequest first) || !allBelongTo(first.engine(), requests)) {
            return testInTurn(requests);
        }
        Engine engine = first.engine();
        return engine.locked(() -> awaitAny(engine, requests));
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
        for (long napNanos = FIRST_NAP_NANOS; ; napNanos = Math.min(2 * napNanos, LONGEST_NAP_NANOS)) {
            for (int i = 0; i < requests.length; i++) {
                if (hasEnded(requests[i])) {
                    return i;
                }
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new OrielException("A thread was interrupted while it waited for one of several requests");
            }
            LockSupport.parkNanos(napNanos);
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
            if (!(request instanceof PendingRequest pending) || pending.engine() != engine) {
                return false;
            }
        }
        return true;
    }
}
