package mpi;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What a communicator holds. The chain of classes from here to {@link Intracomm} adds the calls of the two dialects, which
 * only describe their buffers, and leave the rest to {@link Messages}, {@link Moves} and {@link Reductions}.
 */
abstract class CommState {
    /** The members. It is null before {@code MPI.Init}, and in {@link MPI#COMM_NULL}. */
    public @Nullable Group group;

    final Errors errors = new Errors(MPI.ERR_ARG);
    final Messages messages = new Messages(this);
    final Attributes attributes = new Attributes();
    private final CollectiveQueue collectives = new CollectiveQueue(this);

    /** The program until it frees this, and each operation that would be cancelled if the communicator closed. */
    private final AtomicInteger users = new AtomicInteger(1);

    @Nullable
    Topology topology;

    private @Nullable Intracomm forNeighbours;
    private @Nullable Communicator members;
    private boolean isFreed;

    /**
     * Returns Oriel's communicator beneath this one, for windows, arrays and recovery. It has the same ranks and the same
     * messages. Do not close it.
     */
    public Communicator communicator() {
        Communicator own = members;
        if (own == null || isFreed) {
            throw Errors.of(
                    MPI.ERR_COMM,
                    World.hasStarted()
                            ? "the communicator is null or was freed. Test for that with isNull()"
                            : "this call needs the job. Call MPI.Init first");
        }
        return own;
    }

    public boolean isNull() {
        return members == null || isFreed;
    }

    final void bind(Communicator newMembers, @Nullable Topology newTopology) {
        group = Group.of(newMembers);
        topology = newTopology;
        members = newMembers;
    }

    final int rank() {
        return communicator().rank();
    }

    final int size() {
        return communicator().size();
    }

    final void run(Collective collective) {
        collectives.run(collective);
    }

    final Request begin(Collective collective) {
        return collectives.begin(collective);
    }

    /** The same ranks, for the messages of neighbour collectives. Only a collective may ask for it. */
    final CommState forNeighbours(Communicator own) {
        if (forNeighbours == null) {
            forNeighbours = new Intracomm("");
            forNeighbours.bind(own.duplicate(), null);
        }
        return forNeighbours;
    }

    final Pending keepOpenFor(Pending operation) {
        users.incrementAndGet();
        return operation.onEnd(this::release);
    }

    final void markFreed() {
        var _ = communicator();
        isFreed = true;
        release();
    }

    private void release() {
        if (users.decrementAndGet() == 0) {
            if (forNeighbours != null) {
                forNeighbours.markFreed();
            }
            errors.run(requireNonNull(members)::close);
        }
    }
}
