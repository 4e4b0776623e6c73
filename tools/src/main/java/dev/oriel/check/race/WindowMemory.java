package dev.oriel.check.race;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where this rank's windows lie in its address space. It maps the address of a load or a store to a window and an
 * offset.
 */
final class WindowMemory {
    /** @param start its offset in the member's part */
    private record Region(OriginLog log, int member, long start, MemorySegment memory) {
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

    /** The window on which the program has just called sync. The next load or call clears it. */
    private volatile @Nullable OriginLog synced;

    synchronized void add(OriginLog log, int member, long start, MemorySegment memory) {
        Region region = new Region(log, member, start, memory);
        if (memory.byteSize() > 0 && !List.of(regions).contains(region)) {
            regions = Stream.concat(
                            Arrays.stream(regions)
                                    .filter(old -> old.memory.scope().isAlive()),
                            Stream.of(region))
                    .toArray(Region[]::new);
        }
    }

    void remove(OriginLog log, long start) {
        removeIf(region -> region.log.equals(log) && region.start == start);
    }

    void removeAll(OriginLog log) {
        removeIf(region -> region.log.equals(log));
    }

    void noteSync(OriginLog log) {
        log.flags.releaseBySync(Arrays.stream(regions)
                .filter(region -> region.log.equals(log))
                .mapToInt(Region::member)
                .toArray());
        synced = log;
    }

    void forgetSync() {
        synced = null;
    }

    void noteAccess(AccessHooks.Place place, MemorySegment segment, long offset, long bytes, boolean writes) {
        long address = segment.address() + offset;
        for (Region region : segment.isNative() ? regions : NONE) {
            if (region.holds(address)) {
                long start = region.offsetOf(address);
                Access.Kind kind =
                        writes ? Access.Kind.STORE : bytes > Long.BYTES ? Access.Kind.LOAD : kindOfLoad(place, region);
                region.log.notePlain(region.member, kind, kind.noun, place.line, start, start + bytes);
                if (kind == Access.Kind.POLL || kind == Access.Kind.FIRST_POLL) {
                    region.log.reportPlainAccesses();
                    region.log.flags.acquireByPoll(region.member, start);
                }
            }
        }
    }

    /** A volatile or atomic access through a {@code VarHandle}, of which only the segment is known. */
    void noteOrderedAccess(MemorySegment segment, boolean releases) {
        for (Region region : segment.isNative() ? regions : NONE) {
            if (region.holds(segment.address())) {
                region.log.reportPlainAccesses();
                if (releases) {
                    var _ = region.log.flags.release(region.member, 0, Long.MAX_VALUE);
                } else {
                    region.log.flags.acquire(region.member, 0, Long.MAX_VALUE);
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
                    region.log.notePlain(
                            region.member,
                            writes ? Access.Kind.STORE : Access.Kind.LOAD,
                            noun,
                            line,
                            base + ranges[i],
                            base + ranges[i + 1]);
                }
            }
        }
    }

    private Access.Kind kindOfLoad(AccessHooks.Place place, Region region) {
        if (place.isInPollingLoop) {
            return Access.Kind.POLL;
        }
        if (!region.log.equals(synced)) {
            return Access.Kind.LOAD;
        }
        synced = null;
        return region.log.polledAt.add(place) ? Access.Kind.FIRST_POLL : Access.Kind.POLL;
    }

    private synchronized void removeIf(Predicate<Region> isGone) {
        regions = Arrays.stream(regions).filter(isGone.negate()).toArray(Region[]::new);
    }
}
