package dev.oriel.check.race;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where this rank's windows lie in its address space, so that a load or a store can be told from an address. */
final class WindowMemory {
    /** @param start its offset in the member's part */
    private record Region(Audit audit, int member, long start, MemorySegment memory) {
        boolean holds(long address) {
            return address >= memory.address()
                    && address - memory.address() < memory.byteSize()
                    && memory.scope().isAlive();
        }

        long offsetOf(long address) {
            return start + address - memory.address();
        }
    }

    private static final Region[] NONE = {};

    private volatile Region[] regions = NONE;

    /** The window that the program has just synced, until its next load or call. */
    private volatile @Nullable Audit synced;

    synchronized void add(Audit audit, int member, long start, MemorySegment memory) {
        Region region = new Region(audit, member, start, memory);
        if (memory.byteSize() > 0 && !List.of(regions).contains(region)) {
            regions = Stream.concat(
                            Arrays.stream(regions)
                                    .filter(old -> old.memory.scope().isAlive()),
                            Stream.of(region))
                    .toArray(Region[]::new);
        }
    }

    void remove(Audit audit, long start) {
        removeIf(region -> region.audit.equals(audit) && region.start == start);
    }

    void removeAll(Audit audit) {
        removeIf(region -> region.audit.equals(audit));
    }

    void noteSync(Audit audit) {
        audit.words.releaseBySync(Arrays.stream(regions)
                .filter(region -> region.audit.equals(audit))
                .mapToInt(Region::member)
                .toArray());
        synced = audit;
    }

    void forgetSync() {
        synced = null;
    }

    void noteAccess(Probes.Place place, MemorySegment segment, long offset, long bytes, boolean writes) {
        long address = segment.address() + offset;
        for (Region region : segment.isNative() ? regions : NONE) {
            if (region.holds(address)) {
                long start = region.offsetOf(address);
                Touch.Kind kind =
                        writes ? Touch.Kind.STORE : bytes > Long.BYTES ? Touch.Kind.LOAD : kindOfLoad(place, region);
                region.audit.notePlain(region.member, kind, kind.noun, place.line, start, start + bytes);
                if (kind == Touch.Kind.POLL || kind == Touch.Kind.FIRST_POLL) {
                    region.audit.settle();
                    region.audit.words.acquireByPoll(region.member, start);
                }
            }
        }
    }

    /** A volatile or atomic access through a {@code VarHandle}, of which only the segment is known. */
    void noteOrderedAccess(MemorySegment segment, boolean releases) {
        for (Region region : segment.isNative() ? regions : NONE) {
            if (region.holds(segment.address())) {
                region.audit.settle();
                if (releases) {
                    var _ = region.audit.words.release(region.member, 0, Long.MAX_VALUE);
                } else {
                    region.audit.words.acquire(region.member, 0, Long.MAX_VALUE);
                }
            }
        }
    }

    void noteBuffer(MemorySegment segment, Footprint used, boolean writes, String noun, String line) {
        for (Region region : segment.isNative() ? regions : NONE) {
            if (region.holds(segment.address())) {
                long base = region.offsetOf(segment.address());
                long[] ranges = used.ranges();
                for (int i = 0; i < ranges.length; i += 2) {
                    region.audit.notePlain(
                            region.member,
                            writes ? Touch.Kind.STORE : Touch.Kind.LOAD,
                            noun,
                            line,
                            base + ranges[i],
                            base + ranges[i + 1]);
                }
            }
        }
    }

    private Touch.Kind kindOfLoad(Probes.Place place, Region region) {
        if (place.isInPollingLoop) {
            return Touch.Kind.POLL;
        }
        if (!region.audit.equals(synced)) {
            return Touch.Kind.LOAD;
        }
        synced = null;
        return region.audit.polledAt.add(place) ? Touch.Kind.FIRST_POLL : Touch.Kind.POLL;
    }

    private synchronized void removeIf(Predicate<Region> isGone) {
        regions = Arrays.stream(regions).filter(isGone.negate()).toArray(Region[]::new);
    }
}
