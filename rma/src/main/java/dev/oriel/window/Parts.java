package dev.oriel.window;

import dev.oriel.ffm.libc.Segments;
import dev.oriel.group.Context;
import dev.oriel.shm.SharedMemory;
import dev.oriel.shm.UnreachableMemoryException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The members' shared memory, mapped on first use.
 *
 * <p>All access is through views that die before the memory is unmapped, so a race with closing throws and never
 * crashes. The program's views die when it closes the window; the view that serves others dies when all have.
 */
final class Parts {
    /** The data is empty unless the window is allocated. */
    record Part(ControlBlock control, MemorySegment data) {}

    private final Context context;
    private final long controlBytes;
    private final SharedMemory own;
    private final Arena programViews = Arena.ofShared();
    private final Arena serviceViews = Arena.ofShared();
    private final Part served;
    private final @Nullable Part[] mapped;
    private final List<SharedMemory> peers = new ArrayList<>();
    private Descriptor[] descriptors = {};

    Parts(Context context, SharedMemory own, long dataBytes) {
        this.context = context;
        this.own = own;
        controlBytes = ControlBlock.bytesFor(context.size());
        served = view(own, dataBytes, serviceViews);
        mapped = new Part[context.size()];
        mapped[context.self()] = view(own, dataBytes, programViews);
    }

    void describe(Descriptor[] all) {
        descriptors = all;
    }

    /** Needs no lock. */
    Descriptor descriptorOf(int member) {
        return descriptors[member];
    }

    Part served() {
        return served;
    }

    /** This rank's control block. */
    ControlBlock control() {
        return served.control();
    }

    boolean canMap(int member) {
        return context.engine().topology().sharesMemoryWith(context.group().rankOf(member));
    }

    /** A member's part, or null if it is on another host. The window must be open. */
    @Nullable
    Part mapped(int member, String call) {
        Part part = mapped[member];
        return part != null || !canMap(member) ? part : map(member, call);
    }

    /** Ends the program's access. It throws, and leaves the memory mapped, if native I/O is using a view. */
    void close() {
        programViews.close();
        // A thread that had just taken a lock has lost its view, and with it the means to unlock.
        new ControlBlock(own.segment()).freeLocksOf(context.self());
        for (SharedMemory peer : peers) {
            new ControlBlock(peer.segment()).freeLocksOf(context.self());
            peer.close();
        }
        peers.clear();
        unmapIfUnused();
    }

    void release() {
        serviceViews.close();
        unmapIfUnused();
    }

    private void unmapIfUnused() {
        if (!programViews.scope().isAlive() && !serviceViews.scope().isAlive()) {
            own.close();
        }
    }

    private Part map(int member, String call) {
        SharedMemory memory;
        try {
            memory = SharedMemory.open(descriptors[member].memory());
        } catch (UnreachableMemoryException e) {
            // An owner keeps its memory until every member has closed the window, or it dies.
            context.membership().declareDead(context.group().rankOf(member), "its memory is gone");
            throw context.failed(member, call);
        }
        peers.add(memory);
        long dataBytes = Math.min(descriptors[member].bytes(), memory.segment().byteSize() - controlBytes);
        mapped[member] = view(memory, dataBytes, programViews);
        return mapped[member];
    }

    private Part view(SharedMemory memory, long dataBytes, Arena arena) {
        long address = memory.segment().address();
        return new Part(
                new ControlBlock(Segments.view(address, controlBytes, arena)),
                Segments.view(address + controlBytes, dataBytes, arena));
    }
}
