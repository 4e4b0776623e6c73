package mpi;

import dev.oriel.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;

/** Runs one communicator's collectives in the order of their calls. Those that Oriel cannot begin get a thread. */
final class CollectiveQueue {
    private final CommState comm;

    /** The last one that was given a thread. */
    private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    CollectiveQueue(CommState comm) {
        this.comm = comm;
    }

    void run(Collective collective) {
        try {
            var _ = last.join();
            collective.run(comm.communicator());
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    Request begin(Collective collective) {
        try {
            Communicator members = comm.communicator();
            return new Request(comm.keepOpenFor(
                    collective instanceof Collective.WithAsync own && last.isDone()
                            ? new Pending(own.async().apply(members), comm.errors)
                            : onThread(collective, members)));
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    /** The thread ends with a message to its own rank, so that the program can wait for it beside other requests. */
    private Pending onThread(Collective collective, Communicator members) {
        Communicator internal = World.internal();
        int tag = World.newInternalTag();
        dev.oriel.Request ended = internal.receiveAsync(internal.rank(), tag, MemorySegment.NULL);
        CompletableFuture<?> work = last.thenRunAsync(() -> collective.run(members), Thread::startVirtualThread);
        last = work.whenComplete((_, _) -> internal.send(internal.rank(), tag, MemorySegment.NULL))
                .handle((_, _) -> null);
        return new Pending(ended, comm.errors, _ -> {
            if (!work.isCompletedExceptionally()) {
                return new Status();
            }
            if (work.exceptionNow() instanceof Error error) {
                throw error;
            }
            throw failed((RuntimeException) work.exceptionNow());
        });
    }

    private MPIException failed(RuntimeException failure) {
        return comm.errors.handle(failure, MPI.ERR_ROOT, MPI.ERR_ARG);
    }
}
