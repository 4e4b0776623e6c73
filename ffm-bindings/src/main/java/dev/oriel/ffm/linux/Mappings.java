package dev.oriel.ffm.linux;

import dev.oriel.ffm.jdk.Arenas;
import dev.oriel.ffm.jdk.Segments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Mapped memory, and views of it that are closed before it is unmapped. A use that races with closing thus throws and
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
            throw new IllegalStateException("another thread has closed the window or communicator");
        }
        memories.add(memory);
        return Segments.view(memory.segment().address(), memory.segment().byteSize(), views);
    }

    /** If a long loop in the program delays the closing of the views, another thread unmaps the memory later. */
    @Override
    public synchronized void close() {
        // Closing a shared arena stops every thread for a moment, so an unused one is left to the collector.
        if (!isClosed && !memories.isEmpty()) {
            Arenas.closeWithoutStalling(views, this::unmap);
        }
        isClosed = true;
    }

    /** Ends all access, but leaves the memory mapped. Once it returns, no thread is in the middle of an access. */
    public synchronized void closeViews() {
        if (views.scope().isAlive()) {
            views.close();
        }
    }

    /** As {@link #close}, but it waits for as long as that takes, and needs no other thread. */
    public synchronized void closeAndWait() {
        isClosed = true;
        closeViews();
        unmap();
    }

    private void unmap() {
        memories.forEach(SharedMemory::close);
    }
}
