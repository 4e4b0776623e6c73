package dev.oriel.memory;

import dev.oriel.ffm.libc.Segments;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;

/** Hooks that run before an arena frees a segment, and that can be taken back, which the JDK's cannot. */
public final class ArenaHooks {
    private static final Map<MemorySegment.Scope, ArenaHooks> BY_SCOPE = new WeakHashMap<>();

    /**
     * The ends of the ranges, by their starts, that were allocated before one of the JDK's hooks was added. An arena
     * frees newer memory before it runs that hook, so that needs one more.
     */
    private final TreeMap<Long, Long> guarded = new TreeMap<>();

    private final Set<Runnable> hooks = new LinkedHashSet<>();

    private ArenaHooks() {}

    /**
     * Returns what takes the hook back. Until then it is strongly reachable, and may run more than once.
     *
     * @throws IllegalStateException if the arena is closed already
     */
    public static Runnable add(MemorySegment memory, Runnable hook) {
        ArenaHooks arena;
        synchronized (BY_SCOPE) {
            arena = BY_SCOPE.computeIfAbsent(memory.scope(), _ -> new ArenaHooks());
        }
        arena.guard(memory, hook);
        return () -> arena.remove(hook);
    }

    private synchronized void guard(MemorySegment memory, Runnable hook) {
        // An arena dies before its hooks run, and they wait for this monitor.
        if (!memory.scope().isAlive()) {
            throw new IllegalStateException("Already closed");
        }
        long start = memory.address();
        Map.Entry<Long, Long> below = guarded.floorEntry(start);
        if (below == null || below.getValue() <= start) {
            Segments.onClose(memory.scope(), this::runAll);
            guarded.put(start, start + Math.max(1, memory.byteSize()));
        }
        hooks.add(hook);
    }

    private synchronized void remove(Runnable hook) {
        hooks.remove(hook);
    }

    private void runAll() {
        List<Runnable> all;
        synchronized (this) {
            all = List.copyOf(hooks);
        }
        all.reversed().forEach(Runnable::run);
    }
}
