package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.settings.Setting;

/**
 * Which registrations have relaxed ordering. Oriel relies on no order among writes, so only the memory for atomics and
 * flushes needs strict rkeys. On a NIC that refuses strict rkeys, all are relaxed, and {@link Ordering} compensates.
 */
enum KeyOrdering {
    STRICT,
    STRICT_UNLESS_REFUSED,
    RELAXED_FOR_DATA,
    RELAXED;

    /** On EPYC, strict rkeys cost a quarter of a fast NIC's bandwidth. */
    static KeyOrdering of(Settings settings, HostFiles files) {
        return Setting.RDMA_RELAXED_ORDERING
                .in(settings)
                .map(wanted -> wanted ? RELAXED_FOR_DATA : STRICT)
                .orElseGet(() -> files.hasEpycProcessor() ? RELAXED_FOR_DATA : STRICT_UNLESS_REFUSED);
    }

    boolean relaxes(Nic.Access remote) {
        return this == RELAXED
                || (this == RELAXED_FOR_DATA && (remote == Nic.Access.NONE || remote == Nic.Access.READ_WRITE));
    }
}
