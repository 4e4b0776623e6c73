package dev.oriel.transport;

import dev.oriel.Route;
import java.util.Optional;

/** Opens one kind of transport. Found by {@link java.util.ServiceLoader}. */
public interface TransportProvider {
    Route route();

    /**
     * Opens the transport for one rank.
     *
     * @return empty, without noise, if this host has no such hardware
     * @throws dev.oriel.OrielException if it has, but the transport is unusable; the message gives cause and cure
     */
    Optional<Transport> open(TransportContext context);
}
