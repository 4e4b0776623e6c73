package dev.oriel.rdma;

import dev.oriel.OrielException;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.transport.Region;
import dev.oriel.transport.UnpinnableMemoryException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * A NIC's registered memory, found by address. Regions may overlap.
 *
 * <p>Pinning a gigabyte takes long, so any thread may register and deregister while others post. Those only read the
 * index, which is replaced whole.
 */
final class MemoryRegions {
    private final Nic nic;
    private final MemlockLimit memlock;
    private final Set<Nic.Registration> registrations = ConcurrentHashMap.newKeySet();

    /** Held for reading during each call to the NIC, and for writing to close. */
    private final ReadWriteLock lifetime = new ReentrantReadWriteLock();

    private boolean closed;
    private volatile KeyOrdering ordering;
    private volatile Index usable = new Index(new Pinned[0]);

    MemoryRegions(Nic nic, MemlockLimit memlock, KeyOrdering ordering) {
        this.ordering = ordering;
        this.nic = nic;
        this.memlock = memlock;
    }

    /** Registers the transport's own memory, until {@link #close}. */
    Nic.Registration pinForGood(MemorySegment memory, Nic.Access remote) {
        try {
            Nic.Registration registration = pin(memory, remote);
            registrations.add(registration);
            return registration;
        } catch (Errno e) {
            if (e.code() == Errno.EFAULT) {
                throw new UnpinnableMemoryException(memlock.port() + " cannot pin memory of this kind", e);
            }
            throw memlock.explain("pin " + MemlockLimit.size(memory.byteSize()) + " more", e);
        }
    }

    private Nic.Registration pin(MemorySegment memory, Nic.Access remote) {
        boolean relaxed = ordering.relaxes(remote);
        try {
            return nic.register(memory.address(), memory.byteSize(), remote, relaxed);
        } catch (Errno e) {
            if (relaxed || MemlockLimit.isShortage(e) || e.code() == Errno.EFAULT) {
                throw e;
            }
            if (ordering == KeyOrdering.STRICT) {
                throw new OrielException(
                        "%s refuses a strictly ordered key (%s); set rdma-relaxed-ordering to auto"
                                .formatted(memlock.port(), e.getMessage()),
                        e);
            }
            Nic.Registration registration = nic.register(memory.address(), memory.byteSize(), remote, true);
            ordering = KeyOrdering.RELAXED;
            return registration;
        }
    }

    boolean hasRelaxedOrdering() {
        return ordering.relaxes(Nic.Access.READ_WRITE);
    }

    boolean hasOnlyRelaxedRkeys() {
        return ordering == KeyOrdering.RELAXED;
    }

    /** Returns null once the NIC is closed. */
    @Nullable
    Region register(MemorySegment memory, Nic.Access remote) {
        lifetime.readLock().lock();
        try {
            return closed ? null : publish(memory, pinForGood(memory, remote));
        } finally {
            lifetime.readLock().unlock();
        }
    }

    private synchronized Region publish(MemorySegment memory, Nic.Registration registration) {
        try {
            Pinned region = new Pinned(memory, registration);
            usable = usable.with(region);
            return region;
        } catch (OutOfMemoryError e) {
            deregister(registration);
            throw e;
        }
    }

    private synchronized void withdraw(Pinned region) {
        usable = usable.without(region);
    }

    private void deregister(Nic.Registration registration) {
        lifetime.readLock().lock();
        try {
            if (registrations.remove(registration)) {
                registration.close();
            }
        } finally {
            lifetime.readLock().unlock();
        }
    }

    @Nullable
    Pinned find(MemorySegment memory, long offset, long bytes) {
        // The address of a closed segment may be another region's by now.
        return memory.isNative() && memory.scope().isAlive() ? usable.find(memory.address() + offset, bytes) : null;
    }

    void close() {
        lifetime.writeLock().lock();
        try {
            closed = true;
            registrations.forEach(this::deregister);
        } finally {
            lifetime.writeLock().unlock();
        }
    }

    /** The regions that are not retired, by their start. */
    private static final class Index {
        private final Pinned[] regions;

        /** For each region, the furthest end of it and all before it. A backward search stops when this is too low. */
        private final long[] reach;

        Index(Pinned[] regions) {
            this.regions = regions;
            reach = new long[regions.length];
            for (int i = 0; i < regions.length; i++) {
                reach[i] = Math.max(regions[i].end, i == 0 ? 0 : reach[i - 1]);
            }
        }

        @Nullable
        Pinned find(long start, long bytes) {
            for (int i = countStartingBy(start) - 1; i >= 0 && reach[i] >= start + bytes; i--) {
                if (regions[i].end >= start + bytes) {
                    return regions[i];
                }
            }
            return null;
        }

        Index with(Pinned region) {
            int at = countStartingBy(region.start);
            Pinned[] more = Arrays.copyOf(regions, regions.length + 1);
            System.arraycopy(regions, at, more, at + 1, regions.length - at);
            more[at] = region;
            return new Index(more);
        }

        Index without(Pinned region) {
            int at = Arrays.asList(regions).indexOf(region);
            if (at < 0) {
                return this;
            }
            Pinned[] fewer = Arrays.copyOf(regions, regions.length - 1);
            System.arraycopy(regions, at + 1, fewer, at, fewer.length - at);
            return new Index(fewer);
        }

        private int countStartingBy(long address) {
            int low = 0;
            int high = regions.length;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if (regions[middle].start <= address) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return low;
        }
    }

    /** A caller's registered memory. */
    final class Pinned implements Region {
        final int lkey;

        /** Counts the requests and callers that use it as local memory. The engine's lock guards it. */
        int operations;

        private final Nic.Registration registration;
        private final int rkey;
        private final long start;
        private final long end;

        private Pinned(MemorySegment memory, Nic.Registration registration) {
            this.registration = registration;
            lkey = registration.lkey();
            rkey = registration.rkey();
            start = memory.address();
            end = start + memory.byteSize();
        }

        @Override
        public int rkey() {
            return rkey;
        }

        @Override
        public void retire() {
            withdraw(this);
        }

        @Override
        public void release() {
            operations--;
        }

        @Override
        public boolean isIdle() {
            return operations == 0;
        }

        /** Synchronised, so that a second caller does not free the memory while the first still deregisters it. */
        @Override
        public synchronized void close() {
            retire();
            deregister(registration);
        }
    }
}
