package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** The parts of one save that this rank holds. */
final class Snapshot implements AutoCloseable {
    private static final long ALIGNMENT_BYTES = 64;

    private final Communicator communicator;
    private final long step;
    private final Map<Integer, MemorySegment> partByOwner = new HashMap<>();

    // Not the communicator's own kind of arena, since a snapshot outlives it.
    private final Arena arena = Arena.ofShared();

    Snapshot(Communicator communicator, long step) {
        this.communicator = communicator;
        this.step = step;
    }

    Communicator communicator() {
        return communicator;
    }

    long step() {
        return step;
    }

    /**
     * Copies this rank's part, and fetches those of the other owners. Collective. The parts travel through a window,
     * which no receive of the program's can intercept, and which a revocation of the communicator reaches.
     */
    void fill(MemorySegment own, int[] owners) {
        long[] sizes = new long[communicator.size()];
        communicator.allGather(MemorySegment.ofArray(new long[] {own.byteSize()}), MemorySegment.ofArray(sizes));
        long missingBytes = communicator.allReduce(tryAllocate(owners, sizes), Op.MAX);
        if (missingBytes > 0) {
            throw new OutOfResourcesException("Rank " + communicator.rank() + " cannot save a checkpoint: a rank could"
                    + " not allocate a copy of " + missingBytes + " bytes. Keep fewer copies, or raise"
                    + " -XX:MaxDirectMemorySize");
        }
        try (Window window = communicator.expose(partOf(communicator.rank()).copyFrom(own))) {
            window.fence(Assertion.NO_PRECEDE);
            for (int owner : owners) {
                if (owner != communicator.rank()) {
                    window.get(owner, 0, partOf(owner));
                }
            }
            window.fence(Assertion.NO_SUCCEED);
        }
    }

    MemorySegment partOf(int owner) {
        return requireNonNull(partByOwner.get(owner));
    }

    @Override
    public void close() {
        arena.close();
    }

    /** Returns 0, or the size of the part that did not fit. */
    private long tryAllocate(int[] owners, long[] sizes) {
        for (int owner : owners) {
            try {
                partByOwner.put(owner, arena.allocate(sizes[owner], ALIGNMENT_BYTES));
            } catch (OutOfMemoryError e) {
                return Math.max(1, sizes[owner]);
            }
        }
        return 0;
    }
}
