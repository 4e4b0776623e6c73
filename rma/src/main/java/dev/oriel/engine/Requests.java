package dev.oriel.engine;

import dev.oriel.Request;

/** Waiting for several requests. */
public final class Requests {
    private Requests() {}

    /** Returns the index of a request that has completed, or throws the failure of one that has. Takes the lock. */
    public static int awaitAny(Request[] requests) {
        if (requests.length == 0) {
            throw new IllegalArgumentException("awaitAny needs at least one request");
        }
        Engine engine = engineOf(requests[0]);
        for (Request request : requests) {
            if (engineOf(request) != engine) {
                throw new IllegalArgumentException("awaitAny takes the requests of one rank");
            }
        }
        engine.lock();
        try (Wait wait = engine.await("one of several requests", -1)) {
            while (true) {
                for (int i = 0; i < requests.length; i++) {
                    if (((PendingRequest) requests[i]).settle() && requests[i].test()) {
                        return i;
                    }
                }
                wait.throwIfInterrupted();
                wait.pause();
            }
        } finally {
            engine.unlock();
        }
    }

    private static Engine engineOf(Request request) {
        if (request instanceof PendingRequest pending) {
            return pending.engine();
        }
        throw new IllegalArgumentException("awaitAny takes only requests that Oriel made, not " + request);
    }
}
