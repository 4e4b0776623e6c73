package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Region;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Tries a newly opened port on the rank's own memory, so that a wrong set-up shows at the start and in one place. */
final class SelfTest {
    private final DirectTransport transport;
    private final DirectLink link;
    private final DeafReceiver receiver = new DeafReceiver();

    SelfTest(DirectTransport transport, int rank) {
        this.transport = transport;
        link = transport.connect(rank);
    }

    /** A link opens only once it has read the peer's memory. */
    void requireConnection() {
        pollUntil(link::isConnected);
    }

    /** Some NICs add, or answer, in the network's byte order. */
    boolean atomicsWork() {
        long before = 0x0102_0304_0506_07FFL;
        MemorySegment words = Arena.ofAuto().allocateFrom(JAVA_LONG, before, 0);
        Region region = requireNonNull(transport.register(words, true));
        try {
            pollUntil(() -> link.tryFetchAdd(words.address(), region.rkey(), 1, words.asSlice(Long.BYTES)));
            pollUntil(link::tryFlush);
            pollUntil(() -> link.completed() == link.posted());
        } finally {
            region.close();
            Reference.reachabilityFence(words);
        }
        return words.getAtIndex(JAVA_LONG, 0) == before + 1 && words.getAtIndex(JAVA_LONG, 1) == before;
    }

    private void pollUntil(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            // A link that never answers fails in a tick, or by the NIC's own retry limit.
            transport.tick();
            transport.poll(receiver);
            if (receiver.failure != null) {
                throw new OrielException(receiver.failure);
            }
            LockSupport.parkNanos(RdmaTransport.PAUSE_NANOS);
        }
    }
}
