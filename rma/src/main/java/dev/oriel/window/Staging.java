package dev.oriel.window;

import dev.oriel.datatype.Run;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Bounded room for repacking between two datatypes in mapped memory. */
final class Staging {
    static final int BYTES = 8 * 1024;

    /** Keeps one for reuse. A thread that finds it taken makes its own. */
    static final class Pool {
        private final AtomicReference<@Nullable Staging> idle = new AtomicReference<>();

        Staging take() {
            Staging staging = idle.getAndSet(null);
            return staging != null ? staging : new Staging();
        }

        void give(Staging staging) {
            idle.setRelease(staging);
        }
    }

    final MemorySegment operands = Arena.ofAuto().allocate(BYTES, Long.BYTES);
    final MemorySegment results = Arena.ofAuto().allocate(BYTES, Long.BYTES);
    final Run run = new Run();
}
