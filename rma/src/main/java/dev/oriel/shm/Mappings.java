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
    private boolean isClosed;

    /** Takes the memory over, and returns a view of it. If this is closed, it unmaps the memory and throws. */
    public synchronized MemorySegment add(SharedMemory memory) {
        if (isClosed) {
            memory.close();
            throw new IllegalStateException("the mappings are closed");
        }
        memories.add(memory);
        return Segments.view(memory.segment().address(), memory.segment().byteSize(), views);
    }

    /** The memory goes later if a loop of the program's holds the closing up. */
    @Override
    public synchronized void close() {
        if (!isClosed) {
            isClosed = true;
            Arenas.closeWithoutStalling(views, this::unmap);
        }
    }

    /** As {@link #close}, for a rank that has stopped. It waits for as long as it takes, and needs no thread. */
    synchronized void closeAndWait() {
        isClosed = true;
        if (views.scope().isAlive()) {
            views.close();
            unmap();
        }
    }

    private void unmap() {
        memories.forEach(SharedMemory::close);
    }
}
