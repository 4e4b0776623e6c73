package dev.oriel.shm;

import dev.oriel.Route;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.util.Optional;

/** Opens the shared-memory transport. */
public final class ShmProvider implements TransportProvider {
    /** The most ranks that can send to one rank through shared memory. */
    public static final int MAX_RANKS_PER_HOST = 4096;

    @Override
    public Route route() {
        return Route.SHARED_MEMORY;
    }

    @Override
    public Optional<Transport> open(TransportContext context) {
        return Optional.of(new ShmTransport(context));
    }
}
