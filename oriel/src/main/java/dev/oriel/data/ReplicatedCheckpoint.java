package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.OrielException;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A checkpoint that builds each snapshot beside the last one, and switches when the survivors agree that it is whole. */
final class ReplicatedCheckpoint implements Checkpoint {
    private record Saved(Snapshot snapshot, Placement placement) {}

    private final int copies;
    private Communicator communicator;
    private @Nullable Saved saved;
    private boolean closed;

    ReplicatedCheckpoint(Communicator communicator, int copies) {
        if (copies < 0) {
            throw new IllegalArgumentException("A checkpoint cannot keep " + copies + " copies");
        }
        this.communicator = requireNonNull(communicator);
        this.copies = copies;
    }

    @Override
    public synchronized void save(long step, Window window) {
        requireOpen("save");
        if (window instanceof DynamicWindow) {
            throw new IllegalArgumentException(cannot("save") + "a dynamic window has no local() to save");
        }
        MemorySegment own = window.local();
        if (!own.scope().isAlive()) {
            throw new IllegalStateException(cannot("save") + "the window's memory is gone");
        }
        Snapshot next = new Snapshot(communicator, step);
        Saved previous = saved;
        try {
            saved = new Saved(next, fillAndAgree(next, own));
        } catch (RuntimeException e) {
            next.close();
            throw e;
        }
        if (previous != null) {
            previous.snapshot.close();
        }
    }

    @Override
    public synchronized long restore(Communicator survivors, Restorer restorer) {
        requireOpen("restore");
        communicator = requireNonNull(survivors);
        if (saved == null) {
            throw new IllegalStateException(cannot("restore") + "no save has committed. Start from the beginning");
        }
        // All survivors committed the same save, so each works out alone what the others will do.
        Saved last = saved;
        int[] owners = IntStream.range(0, last.snapshot.communicator().size())
                .filter(owner -> heirOf(owner, last) == survivors.rank())
                .toArray();
        for (int owner : owners) {
            restorer.accept(owner, last.snapshot.partOf(owner).asReadOnly());
        }
        return last.snapshot.step();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (saved != null) {
            saved.snapshot.close();
            saved = null;
        }
    }

    /** Returns on all survivors or on none. */
    private Placement fillAndAgree(Snapshot next, MemorySegment own) {
        Placement placement;
        try {
            if (!Consensus.isUnanimous(communicator, next.step(), copies)) {
                throw new IllegalArgumentException(
                        cannot("save") + "not all ranks gave step " + next.step() + " and " + copies + " copies");
            }
            boolean sameMembers = saved != null && saved.snapshot.communicator().equals(communicator);
            placement = sameMembers ? requireNonNull(saved).placement : Placement.of(communicator, copies);
            next.fill(own, placement.ownersHeldBy(communicator.rank()));
        } catch (OrielException failure) {
            communicator.agree(false);
            throw rootCause(failure);
        }
        if (!communicator.agree(true)) {
            throw rootCause(new OrielException(cannot("save") + "another rank could not"));
        }
        return placement;
    }

    /**
     * A rank may see only that another gave up, not why. If a death or a revocation was the reason, a barrier throws
     * what a recovery loop is waiting to catch.
     */
    private OrielException rootCause(OrielException seen) {
        try {
            communicator.barrier();
            return seen;
        } catch (OrielException cause) {
            return cause;
        }
    }

    private int heirOf(int owner, Saved last) {
        List<Integer> holders = last.placement.holdersOf(owner);
        for (int holder : holders) {
            int survivor = last.snapshot.communicator().rankIn(communicator, holder);
            if (survivor != Communicator.NO_RANK) {
                return survivor;
            }
        }
        throw new OrielException(cannot("restore") + "the part of old rank " + owner + " is lost with its holders "
                + holders + ". Keep more copies");
    }

    private void requireOpen(String call) {
        if (closed) {
            throw new IllegalStateException(cannot(call) + "it is closed");
        }
    }

    private String cannot(String call) {
        return "Rank " + communicator.rank() + " cannot " + call + " the checkpoint: ";
    }
}
