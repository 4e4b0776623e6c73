package dev.oriel.ffm.jdk;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * Runs code before a shared arena frees its memory.
 *
 * <p>It assumes that such an arena undoes its allocations and runs its hooks newest first, which {@code ArenaHooksTest}
 * checks. The safety of exposed and registered memory rests on that order, and there is no way to do without it.
 */
public final class ArenaHooks {
    private static final Map<MemorySegment.Scope, ArenaHooks> BY_SCOPE = new WeakHashMap<>();

    /**
     * Maps the start of each range that a JDK hook precedes in closing to its end. Any other memory may be newer than
     * all those hooks, and would be freed before they run, so it needs a JDK hook of its own.
     */
    private final TreeMap<Long, Long> guarded = new TreeMap<>();

    private final Set<Runnable> hooks = new LinkedHashSet<>();

    private ArenaHooks() {}

    /**
     * Adds a hook that runs before the memory is freed, perhaps more than once. It stays strongly reachable until it is
     * removed, by running the result.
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
        // A scope stops being alive before its hooks run, and they wait for this monitor. So no hook is missed.
        if (!memory.scope().isAlive()) {
            throw new IllegalStateException("Already closed");
        }
        long start = memory.address();
        Map.Entry<Long, Long> below = guarded.floorEntry(start);
        if (below == null || below.getValue() <= start) {
            onClose(memory.scope(), this::runAll);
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

    /**
     * Runs a hook when a scope is closed. A shared arena runs its hooks newest first, so before it frees what it had
     * allocated until now.
     *
     * @throws IllegalStateException if the scope is closed already
     */
    @SuppressWarnings("restricted")
    public static void onClose(MemorySegment.Scope scope, Runnable hook) {
        var _ = MemorySegment.NULL.reinterpret(new ScopeOnly(scope), _ -> hook.run());
    }

    /** The JDK takes hooks through an arena, and asks it for nothing but its scope. */
    private record ScopeOnly(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long bytes, long alignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }
    }
}
