package dev.oriel.ffm.verbs;

import java.util.List;

/** What a device says of itself. */
public record Device(
        String name,
        int maxCompletions,
        int maxGatherEntries,
        int maxReadsInFlight,
        boolean hasAtomics,
        List<Port> ports) {}
