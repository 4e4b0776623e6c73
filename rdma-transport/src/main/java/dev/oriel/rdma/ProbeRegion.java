package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.verbs.Card;
import dev.oriel.ffm.verbs.WorkRequests;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** A random word that peers read: once to prove a connection, and then to flush their writes. */
final class ProbeRegion {
    private final MemorySegment words;
    private final Card.Registration registration;
    private final long value = new SplittableRandom().nextLong() | 1;

    ProbeRegion(MemoryRegions regions, Arena arena) {
        words = arena.allocate(JAVA_LONG, 2);
        words.set(JAVA_LONG, 0, value);
        registration = regions.pinForGood(words, Card.Access.READ);
    }

    long address() {
        return words.address();
    }

    int remoteKey() {
        return registration.remoteKey();
    }

    long value() {
        return value;
    }

    /** Directs a read to a word that no one looks at. */
    void discard(WorkRequests requests) {
        requests.gather(words.address() + Long.BYTES, Long.BYTES, registration.localKey());
    }
}
