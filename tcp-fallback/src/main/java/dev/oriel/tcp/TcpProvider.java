package dev.oriel.tcp;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.io.IOException;
import java.util.Optional;

/** Opens the TCP transport. */
public final class TcpProvider implements TransportProvider {
    @Override
    public Route route() {
        return Route.TCP;
    }

    @Override
    public Optional<Transport> open(TransportContext context) {
        try {
            return Optional.of(new TcpTransport(context));
        } catch (IOException e) {
            throw new OutOfResourcesException(
                    "no socket could be opened (" + e.getMessage()
                            + "). Raise the limit on open files (RLIMIT_NOFILE) with ulimit -n",
                    e);
        }
    }
}
