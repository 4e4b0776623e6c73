package dev.oriel.conformance.failure.sweep;

import dev.oriel.OrielException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** The memory and the open objects of one rank in one trial. */
final class Belongings implements AutoCloseable {
    private final SegmentAllocator pool;
    private final Supplier<Arena> arenas;
    private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();
    private final Queue<AutoCloseable> atStake = new ConcurrentLinkedQueue<>();
    private Arena mortal;

    /** Every trial uses the same pool, so a write that comes after its call has ended spoils a later result. */
    Belongings(MemorySegment pool, Supplier<Arena> arenas) {
        this.pool = SegmentAllocator.slicingAllocator(pool);
        this.arenas = arenas;
    }

    MemorySegment allocate(long count, boolean isAtStake) {
        if (isAtStake && mortal == null) {
            mortal = stake(arenas.get());
        }
        return (isAtStake ? mortal : pool).allocate(count * Long.BYTES, Long.BYTES);
    }

    <T extends AutoCloseable> T keep(T resource) {
        open.push(resource);
        return resource;
    }

    <T extends AutoCloseable> T stake(T resource) {
        atStake.add(resource);
        return resource;
    }

    /** Closes what is at stake. Any thread may call it. */
    void lose() {
        for (AutoCloseable resource; (resource = atStake.poll()) != null; ) {
            try {
                close(resource);
            } catch (OrielException reported) {
                // A close finishes its work also when it throws.
            }
        }
    }

    /** Closes everything, the latest first, and then throws the first exception that is not Oriel's. */
    @Override
    public void close() {
        RuntimeException first = null;
        if (mortal != null) {
            open.addLast(mortal);
        }
        for (AutoCloseable resource; (resource = open.poll()) != null; ) {
            try {
                close(resource);
            } catch (OrielException reported) {
                // As above.
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private static void close(AutoCloseable resource) {
        if (resource instanceof Arena arena) {
            closeArena(arena);
            return;
        }
        try {
            resource.close();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** The JDK refuses to close an arena while a system call uses its memory. */
    static void closeArena(Arena arena) {
        while (arena.scope().isAlive()) {
            try {
                arena.close();
            } catch (IllegalStateException e) {
                if (!String.valueOf(e.getMessage()).contains("acquired")) {
                    throw e;
                }
                LockSupport.parkNanos(50_000);
            }
        }
    }
}
