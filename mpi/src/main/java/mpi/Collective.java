package mpi;

import dev.oriel.Communicator;
import java.util.function.Function;

/** A collective call whose buffers have been checked. It can be run now, or begun and left to run. */
@FunctionalInterface
interface Collective {
    void run(Communicator members);

    /** One that Oriel can also begin by itself. That is quicker, and its tools then know the program's line. */
    record WithAsync(Collective blocking, Function<Communicator, dev.oriel.Request> async) implements Collective {
        @Override
        public void run(Communicator members) {
            blocking.run(members);
        }
    }

    default Collective withAsyncIf(boolean isPossible, Function<Communicator, dev.oriel.Request> async) {
        return isPossible ? new WithAsync(this, async) : this;
    }
}
