package dev.oriel.shm;

import dev.oriel.ffm.libc.Segments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * The guard against unmapping. Its views die before their memory goes, so a use that races with closing throws and
 * never crashes, whatever locks it holds. Any thread may call it.
 */
public final class Mappings implements AutoCloseable {
    private final Arena views = Arena.ofShared();
    private final List<SharedMemory> memories = new ArrayList<>();

    /** Takes the memory over, and returns a view of it. If this is closed, it unmaps the memory and throws. */
    public synchronized MemorySegment add(SharedMemory memory) {
        if (!views.scope().isAlive()) {
            memory.close();
        }
        memories.add(memory);
        return Segments.view(memory.segment().address(), memory.segment().byteSize(), views);
    }

    @Override
    public synchronized void close() {
        if (views.scope().isAlive()) {
            views.close();
            memories.forEach(SharedMemory::close);
        }
    }
}
