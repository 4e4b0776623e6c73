package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.shm.ShmProvider;
import dev.oriel.transport.DirectTransport;
import org.jspecify.annotations.Nullable;

/** What the {@code oriel} command needs to know of the engine, and the API does not tell. */
public final class Introspection {
    public static final int MAX_RANKS_PER_HOST = ShmProvider.MAX_RANKS_PER_HOST;

    private Introspection() {}

    /** Returns null if the rank uses no NIC, or runs under the checker or the profiler. */
    public static @Nullable DirectTransport nicOf(Communicator communicator) {
        return communicator instanceof GroupCommunicator own
                ? own.context.engine().registry().nic()
                : null;
    }
}
