package dev.oriel.window.memory;

import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.ffm.jdk.Arenas;
import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.linux.DescriptorServer;
import dev.oriel.ffm.linux.Mappings;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.ffm.linux.UnreachableMemoryException;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The members' parts of a window, mapped on first use.
 *
 * <p>No lock guards against unmapping. All access is through views that are closed before the memory is unmapped, so a
 * race with closing throws and never crashes. The program's views end when it closes the window. The view that serves
 * other ranks ends when all members have closed it.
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
    private final Mappings peerViews = new Mappings();
    private final Arena serviceViews = Arena.ofShared();
    private final @Nullable Part[] mapped;
    private final List<SharedMemory> peers = new ArrayList<>();

    /** The memory has two users: the program, and the service to other ranks. */
    private final AtomicInteger users = new AtomicInteger(2);

    private Descriptor[] descriptors = {};

    public Parts(Context context, Flavor flavor, boolean longAtomics, SharedMemory memory) {
        this.context = context;
        this.flavor = flavor;
        this.longAtomics = longAtomics;
        this.memory = memory;
        own = partIn(view(serviceViews));
        mapped = new Part[context.size()];
        mapped[context.self()] = partIn(view(localView));
    }

    /** Whether this rank's NIC has atomics, and some member reaches it by RDMA. */
    public boolean isOpenToNicAtomics() {
        Engine engine = context.engine();
        return engine.registry().hasAtomics()
                && IntStream.range(0, context.size())
                        .anyMatch(member ->
                                engine.topology().routeTo(context.group().rankOf(member)) == Route.RDMA);
    }

    /** Needs no lock. */
    public Descriptor descriptorOf(int member) {
        return descriptors[member];
    }

    /** The program's view of a part that can be mapped. The window must be open. */
    public Part map(int member, String call) {
        Part part = mapped[member];
        if (part == null) {
            try {
                part = add(member, open(descriptors[member].memory(), call));
            } catch (UnreachableMemoryException e) {
                if (e.isTemporary()) {
                    throw new OutOfResourcesException(
                            context.cannot(call) + "rank " + member + " is slow to pass on its memory. Try again", e);
                }
                // An owner keeps its memory until every member has closed the window, or it dies.
                context.membership().declareEnded(context.group().rankOf(member), "its memory is gone");
                throw context.failed(member, call);
            }
        }
        return part;
    }

    /** Maps another member's exposed memory if it can. Each access needs {@link ControlBlock#enterExposed}. */
    public @Nullable MemorySegment mapExposed(int member) {
        Descriptor descriptor = descriptors[member];
        SharedMemory block = descriptor.block().isVisible() ? SharedMemory.tryOpen(descriptor.block()) : null;
        return block == null ? null : peerViews.add(block).asSlice(descriptor.blockOffset(), descriptor.bytes());
    }

    /** Among containers it also maps the parts, since that waits for their owners and is best done unlocked. */
    public void setDescriptors(Descriptor[] all) {
        descriptors = all;
        for (int member = 0; DescriptorServer.isInUse() && member < mapped.length; member++) {
            SharedMemory.Handle handle = descriptors[member].memory();
            while (mapped[member] == null
                    && context.sharesMemoryWith(member)
                    && !context.isDead(member)
                    && !context.engine().isHalted()) {
                SharedMemory peer;
                try {
                    peer = context.engine().callUnlocked(() -> tryOpen(handle));
                } catch (ShortageException firstUseTriesAgain) {
                    return;
                }
                if (peer != null) {
                    add(member, peer);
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

    /**
     * Ends the program's access. It throws, and leaves the memory mapped, if native I/O is using a view.
     *
     * @param freeLocks is given each mapped control block, once no thread of the program can touch it
     */
    public void close(Consumer<ControlBlock> freeLocks) {
        context.engine().unlocked(() -> {
            localView.close();
            peerViews.closeViews();
        });
        // A rank that has stopped keeps its locks, since the data may be half changed.
        if (!context.engine().isHalted()) {
            Stream.concat(Stream.of(memory), peers.stream()).forEach(part -> {
                ControlBlock.endAccessesOf(part.segment(), context.self());
                freeLocks.accept(new ControlBlock(part.segment()));
            });
        }
        peers.clear();
        peerViews.closeAndWait();
        unmapAfterLastUse();
    }

    /** Ends this rank's access to the other members' memory, as it stops. It allocates nothing. */
    public void stop() {
        peerViews.closeViews();
        for (int i = 0; i < peers.size(); i++) {
            ControlBlock.endAccessesOf(peers.get(i).segment(), context.self());
        }
    }

    /** Ends the service to others. */
    public void release() {
        Arenas.closeWithoutStalling(serviceViews, this::unmapAfterLastUse);
    }

    /** It may use a reserved file descriptor, since a fence or a close must not fail for lack of one. */
    private SharedMemory open(SharedMemory.Handle handle, String call) throws UnreachableMemoryException {
        while (true) {
            try {
                return SharedMemory.open(handle);
            } catch (ShortageException e) {
                if (!e.isOfDescriptors() || !context.engine().reserve().spendDescriptor()) {
                    throw new OutOfResourcesException(context.cannot(call) + e.getMessage(), e);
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

    private Part add(int member, SharedMemory peer) {
        Part part = partIn(peerViews.add(peer));
        peers.add(peer);
        mapped[member] = part;
        return part;
    }

    private MemorySegment view(Arena lifetime) {
        return Segments.view(memory.segment().address(), memory.segment().byteSize(), lifetime);
    }

    private Part partIn(MemorySegment all) {
        long controlBytes = ControlBlock.bytesFor(context.size());
        return new Part(new ControlBlock(all.asSlice(0, controlBytes)), all.asSlice(controlBytes));
    }
}
