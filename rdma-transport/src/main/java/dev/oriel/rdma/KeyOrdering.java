package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.settings.Setting;

/**
 * Which memory keys have relaxed ordering. Oriel relies on no order among writes, so only those for atomics and
 * flushes are strict; and those too are relaxed on a card that makes no other kind.
 */
enum KeyOrdering {
    STRICT,
    STRICT_UNLESS_REFUSED,
    RELAXED_FOR_DATA,
    RELAXED;

    /** On EPYC, strict keys cost a quarter of a fast card's bandwidth. */
    static KeyOrdering of(Settings settings, HostFiles files) {
        return Setting.RDMA_RELAXED_ORDERING
                .in(settings)
                .map(wanted -> wanted ? RELAXED_FOR_DATA : STRICT)
                .orElseGet(() -> files.hasEpycProcessor() ? RELAXED_FOR_DATA : STRICT_UNLESS_REFUSED);
    }

    boolean relaxes(Card.Access remote) {
        return this == RELAXED
                || (this == RELAXED_FOR_DATA && (remote == Card.Access.NONE || remote == Card.Access.READ_WRITE));
    }
}
