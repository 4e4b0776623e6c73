package dev.oriel.window.memory;

import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Segments;
import dev.oriel.group.Context;
import dev.oriel.shm.Arenas;
import dev.oriel.shm.Lender;
import dev.oriel.shm.PeerBlocks;
import dev.oriel.shm.SharedMemory;
import dev.oriel.shm.UnreachableMemoryException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The members' parts of a window, mapped on first use.
 *
 * <p>What guards against unmapping is no lock: all access is through views that die before the memory is unmapped, so a
 * race with closing throws and never crashes. The program's views die when it closes the window; the view that serves
 * others dies when all have.
 *
 * <p>Closing the views can take as long as a loop of the program's, as {@link Arenas} explains. So that is not waited
 * for under the engine's lock.
 */
public final class Parts {
    /** The data is empty unless the window is allocated. */
    public record Part(ControlBlock control, MemorySegment data) {}

    public final Context context;
    public final Flavor flavor;
    public final boolean longAtomics;
    /** This rank's part, as it serves others. */
    public final Part own;

    private final SharedMemory memory;
    private final Arena localView = Arena.ofShared();
    private final Arena peerViews = Arena.ofShared();
    private final Arena serviceViews = Arena.ofShared();
    private final @Nullable Part[] mapped;
    private final List<SharedMemory> peers = new ArrayList<>();
    private final List<SharedMemory> exposed = new ArrayList<>(0);
    /** The program and the service to others. */
    private final AtomicInteger users = new AtomicInteger(2);

    private Descriptor[] descriptors = {};

    public Parts(Context context, Flavor flavor, boolean longAtomics, SharedMemory memory) {
        this.context = context;
        this.flavor = flavor;
        this.longAtomics = longAtomics;
        this.memory = memory;
        own = view(memory, serviceViews);
        mapped = new Part[context.size()];
        mapped[context.self()] = view(memory, localView);
    }

    public void describe(Descriptor[] all) {
        descriptors = all;
    }

    /** Needs no lock. */
    public Descriptor descriptorOf(int member) {
        return descriptors[member];
    }

    /** The program's view of this rank's allocated memory. */
    public MemorySegment local() {
        return map(context.self(), "").data();
    }

    public boolean canMap(int member) {
        return context.engine().topology().sharesMemoryWith(context.group().rankOf(member));
    }

    /** The program's view of a part that can be mapped. The window must be open. */
    public Part map(int member, String call) {
        Part part = mapped[member];
        if (part == null) {
            try {
                peers.add(open(descriptors[member].memory()));
            } catch (UnreachableMemoryException e) {
                if (e.mayPass()) {
                    throw new OutOfResourcesException(
                            context.cannot(call) + "rank " + member + " is slow to lend its memory. Try again", e);
                }
                // An owner keeps its memory until every member has closed the window, or it dies.
                context.membership().declareEnded(context.group().rankOf(member), "its memory is gone");
                throw context.failed(member, call);
            }
            part = view(peers.getLast(), peerViews);
            mapped[member] = part;
        }
        return part;
    }

    /** Another member's exposed memory, if that can be mapped. Each access must be {@linkplain ControlBlock#enterExposed counted}. */
    public @Nullable MemorySegment mapExposed(int member) {
        Descriptor descriptor = descriptors[member];
        SharedMemory block = descriptor.block().bytes() == 0 ? null : PeerBlocks.tryOpen(descriptor.block());
        if (block == null) {
            return null;
        }
        exposed.add(block);
        return Segments.view(block.segment().address() + descriptor.blockOffset(), descriptor.bytes(), peerViews);
    }

    /** Memory that must be borrowed takes a wait for its owner, which is best done now and without the lock. */
    public void mapAheadOfUse() {
        for (int member = 0; Lender.isInUse() && member < mapped.length; member++) {
            SharedMemory.Handle handle = descriptors[member].memory();
            while (mapped[member] == null
                    && canMap(member)
                    && !context.isDead(member)
                    && !context.engine().isStopped()) {
                SharedMemory peer;
                try {
                    peer = context.engine().callUnlocked(() -> tryOpen(handle));
                } catch (OutOfResourcesException firstUseTriesAgain) {
                    return;
                }
                if (peer != null) {
                    peers.add(peer);
                    mapped[member] = view(peer, peerViews);
                }
            }
        }
    }

    /** Wakes a member whose part can be mapped, after a store that it may be waiting on. */
    public void wake(int member) {
        if (member == context.self()) {
            context.engine().wakeSleepers();
        } else {
            context.channelTo(member).nudge();
        }
    }

    /** Ends the program's access. It throws, and leaves the memory mapped, if native I/O is using a view. */
    public void close() {
        context.engine().unlocked(() -> {
            localView.close();
            closePeerViews();
        });
        // A rank that has stopped keeps its locks, since the data may be half changed.
        if (!context.engine().isStopped()) {
            new ControlBlock(memory.segment()).freeLocksOf(context.self(), context.size());
            peers.forEach(peer -> new ControlBlock(peer.segment()).freeLocksOf(context.self(), context.size()));
        }
        peers.forEach(SharedMemory::close);
        peers.clear();

        exposed.forEach(SharedMemory::close);
        unmapAfterLastUse();
    }

    /** Ends this rank's access to the other members' memory, as it stops. It allocates nothing. */
    public void stop() {
        closePeerViews();
        for (int i = 0; i < peers.size(); i++) {
            ControlBlock.endAccessesOf(peers.get(i).segment(), context.self());
        }
    }

    /** Once this returns, no thread is in the middle of an access. */
    private synchronized void closePeerViews() {
        if (peerViews.scope().isAlive()) {
            peerViews.close();
        }
    }

    /** Ends the service to others. */
    public void release() {
        Arenas.closeWithoutStalling(serviceViews, this::unmapAfterLastUse);
    }

    /** It takes a descriptor for a moment, and a fence or a close must not fail for want of that. */
    private SharedMemory open(SharedMemory.Handle handle) throws UnreachableMemoryException {
        while (true) {
            try {
                return SharedMemory.open(handle);
            } catch (OutOfResourcesException e) {
                if (!(e.getCause() instanceof Errno errno
                        && errno.isOutOfDescriptors()
                        && context.engine().reserve().spendDescriptor())) {
                    throw e;
                }
            }
        }
    }

    private static @Nullable SharedMemory tryOpen(SharedMemory.Handle handle) {
        try {
            return SharedMemory.open(handle);
        } catch (UnreachableMemoryException slowOrDead) {
            return null;
        }
    }

    private void unmapAfterLastUse() {
        if (users.decrementAndGet() == 0) {
            memory.close();
        }
    }

    private Part view(SharedMemory shared, Arena lifetime) {
        MemorySegment all =
                Segments.view(shared.segment().address(), shared.segment().byteSize(), lifetime);
        long controlBytes = ControlBlock.bytesFor(context.size());
        return new Part(new ControlBlock(all.asSlice(0, controlBytes)), all.asSlice(controlBytes));
    }
}
