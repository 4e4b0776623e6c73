package dev.oriel.runtime;

import dev.oriel.ffm.jdk.ArenaHooks;
import dev.oriel.ffm.jdk.Segments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;

/** Closes another arena once the garbage collector finds all its memory unreachable. */
final class AutoArena implements Arena {
    private static final long MIN_BYTES_BETWEEN_COLLECTIONS = 256 << 20;

    private static final AtomicLong HELD_BYTES = new AtomicLong();
    private static final AtomicLong NEW_BYTES = new AtomicLong();

    private final Arena lifetime = Arena.ofAuto();
    private final Arena owner;
    private final AtomicLong ownBytes;

    AutoArena(Arena owner) {
        AtomicLong bytes = new AtomicLong();
        this.owner = owner;
        ownBytes = bytes;
        // The hook must not refer to this object, which would then never be unreachable.
        ArenaHooks.onClose(lifetime.scope(), () -> {
            owner.close();
            HELD_BYTES.addAndGet(-bytes.get());
        });
    }

    @Override
    public MemorySegment allocate(long bytes, long alignment) {
        // The collector does not see this memory. It is called whenever the older memory has as much again beside it.
        long newBytes = NEW_BYTES.get();
        if (newBytes >= Math.max(MIN_BYTES_BETWEEN_COLLECTIONS, HELD_BYTES.get() - newBytes)
                && NEW_BYTES.compareAndSet(newBytes, 0)) {
            System.gc();
        }
        MemorySegment memory = owner.allocate(bytes, alignment);
        ownBytes.addAndGet(bytes);
        HELD_BYTES.addAndGet(bytes);
        NEW_BYTES.addAndGet(bytes);
        return Segments.view(memory.address(), bytes, lifetime);
    }

    @Override
    public MemorySegment.Scope scope() {
        return lifetime.scope();
    }

    @Override
    public void close() {
        lifetime.close();
    }
}
