package dev.oriel.data.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Window;
import dev.oriel.data.common.Consensus;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The parts of one save that this rank holds. */
final class Snapshot implements AutoCloseable {
    private static final long ALIGNMENT_BYTES = 64;

    private final Communicator communicator;
    private final long step;
    private final Map<Integer, MemorySegment> partByOwner = new HashMap<>();
    private final Arena arena;

    Snapshot(Communicator communicator, long step) {
        this.communicator = communicator;
        this.step = step;
        arena = communicator.newArena();
    }

    Communicator communicator() {
        return communicator;
    }

    long step() {
        return step;
    }

    /**
     * Writes this rank's part, and fetches those of the other owners. Collective. The parts travel through a window,
     * because the program's own receives could match a message. Revoking the communicator also ends the window's waits.
     */
    void fill(long ownBytes, int[] owners, Consumer<MemorySegment> writeOwn) {
        long[] sizes = new long[communicator.size()];
        communicator.allGather(MemorySegment.ofArray(new long[] {ownBytes}), MemorySegment.ofArray(sizes));
        Consensus.everywhere(communicator, "save the checkpoint", () -> {
            allocate(owners, sizes);
            writeOwn.accept(partOf(communicator.rank()));
        });
        try (Window window = communicator.expose(partOf(communicator.rank()))) {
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

    private void allocate(int[] owners, long[] sizes) {
        try {
            for (int owner : owners) {
                partByOwner.put(owner, arena.allocate(sizes[owner], ALIGNMENT_BYTES));
            }
        } catch (OutOfResourcesException e) {
            throw new OutOfResourcesException(
                    "it has no memory for its copies. Keep fewer copies, or raise the limit. " + e.getMessage(), e);
        }
    }
}
