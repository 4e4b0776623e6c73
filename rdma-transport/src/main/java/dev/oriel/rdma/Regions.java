package dev.oriel.rdma;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Card;
import dev.oriel.transport.Region;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A card's registered memory, found by address. Regions may overlap. */
final class Regions {
    private final Card card;
    private final Pinning pinning;
    private final Set<Card.Registration> registrations = new HashSet<>();

    /** The regions that are not retired, by their start. */
    private final List<Pinned> usable = new ArrayList<>();

    Regions(Card card, Pinning pinning) {
        this.card = card;
        this.pinning = pinning;
    }

    /** Registers the transport's own memory, until {@link #close}. */
    Card.Registration pinForGood(MemorySegment memory, Card.Access remote) {
        try {
            Card.Registration registration = card.register(memory.address(), memory.byteSize(), remote);
            registrations.add(registration);
            return registration;
        } catch (Errno e) {
            throw pinning.explain("pin " + Pinning.size(memory.byteSize()) + " more", e);
        }
    }

    Region register(MemorySegment memory) {
        Pinned region = new Pinned(memory, pinForGood(memory, Card.Access.ALL));
        int index = countStartingBy(region.start);
        usable.add(index, region);
        updateReachFrom(index);
        return region;
    }

    @Nullable
    Pinned find(MemorySegment memory, long offset, long bytes) {
        // The address of a closed segment may be another region's by now.
        if (!memory.isNative() || !memory.scope().isAlive()) {
            return null;
        }
        long start = memory.address() + offset;
        for (int i = countStartingBy(start) - 1; i >= 0 && usable.get(i).reach >= start + bytes; i--) {
            if (usable.get(i).end >= start + bytes) {
                return usable.get(i);
            }
        }
        return null;
    }

    void close() {
        registrations.forEach(Card.Registration::close);
        registrations.clear();
    }

    private int countStartingBy(long address) {
        int low = 0;
        int high = usable.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (usable.get(middle).start <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private void updateReachFrom(int index) {
        for (int i = index; i < usable.size(); i++) {
            usable.get(i).reach = Math.max(usable.get(i).end, i == 0 ? 0 : usable.get(i - 1).reach);
        }
    }

    /** A caller's registered memory. */
    final class Pinned implements Region {
        final int localKey;

        /** The outstanding operations that use it as their local memory. */
        int operations;

        private final Card.Registration registration;
        private final int remoteKey;
        private final long start;
        private final long end;

        /** The furthest end of this region and those before it, at which a search can stop. */
        private long reach;

        private Pinned(MemorySegment memory, Card.Registration registration) {
            this.registration = registration;
            localKey = registration.localKey();
            remoteKey = registration.remoteKey();
            start = memory.address();
            end = start + memory.byteSize();
        }

        @Override
        public int key() {
            return remoteKey;
        }

        @Override
        public void retire() {
            int index = usable.indexOf(this);
            if (index >= 0) {
                usable.remove(index);
                updateReachFrom(index);
            }
        }

        @Override
        public boolean isIdle() {
            return operations == 0;
        }

        @Override
        public void close() {
            retire();
            if (registrations.remove(registration)) {
                registration.close();
            }
        }
    }
}
