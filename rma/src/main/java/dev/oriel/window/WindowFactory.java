package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.DynamicWindow;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.collective.Collectives;
import dev.oriel.ffm.linux.HostMemory;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.group.Context;
import dev.oriel.group.Handler;
import dev.oriel.progress.Engine;
import dev.oriel.shm.SharedBlocks;
import dev.oriel.transport.Region;
import dev.oriel.window.memory.Attachments;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.server.Server;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Creates one window, on all members or on none. It runs inside a collective. */
public final class WindowFactory {
    /** More than any host has, and small enough that a sum over all ranks cannot overflow. */
    private static final long MAX_BYTES = 1L << 45;

    private final Context parent;
    private final Engine engine;
    private final Collectives collectives;
    private final boolean longAtomics;

    private @Nullable Parts parts;
    private @Nullable Region region;
    private @Nullable Region lockRegion;
    private @Nullable RmaWindow window;

    public WindowFactory(Context parent, Collectives collectives, WindowOption[] options) {
        this.parent = parent;
        this.collectives = collectives;
        engine = parent.engine();
        longAtomics = List.of(options).contains(WindowOption.LONG_ATOMICS);
    }

    public Window allocate(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException(parent.cannot("allocate") + "the size is negative: " + bytes);
        }
        return create("allocate", Flavor.ALLOCATED, Math.min(bytes, MAX_BYTES), MemorySegment.NULL);
    }

    public Window expose(MemorySegment exposed) {
        Attachments.requireServable(parent, exposed, longAtomics, "expose");
        return create("expose", Flavor.EXPOSED, 0, exposed);
    }

    public DynamicWindow dynamic() {
        return (DynamicWindow) create("dynamic", Flavor.DYNAMIC, 0, MemorySegment.NULL);
    }

    private RmaWindow create(String factory, Flavor flavor, long allocated, MemorySegment exposed) {
        String call = factory + (longAtomics ? " with LONG_ATOMICS" : "");
        ByteBuffer contribution =
                ByteBuffer.allocate(2 * Long.BYTES).putLong(parent.contexts().newId());
        ByteBuffer contributions = collectives.allGather(call, contribution.putLong(allocated));
        Context context = parent.contexts().open(contributions.getLong(0), parent.group());
        context.dependOn(parent);
        context.setHandler(new Unfinished(this::release));
        try {
            Descriptor own = Descriptor.NONE;
            RuntimeException failure = findShortage(call, contributions, allocated);
            try {
                if (failure == null) {
                    long bytes = ControlBlock.bytesFor(context.size()) + allocated;
                    SharedMemory memory = engine.callUnlocked(() -> SharedMemory.create("window", bytes));
                    own = build(new Parts(context, flavor, longAtomics, memory), exposed, memory.handle());
                }
            } catch (OrielException | ShortageException | IllegalStateException e) {
                failure = e;
            }
            return finish(call, own, failure);
        } catch (RuntimeException e) {
            if (window != null) {
                window.close();
            } else if (parts != null) {
                // This cannot be done in release(), which runs inside a poll and so must keep the engine's lock.
                parts.close(_ -> {});
            }
            context.abandon();
            throw e;
        }
    }

    /** Checks the host's free memory. All members check before any allocates, or some parts would count twice. */
    private @Nullable RuntimeException findShortage(String call, ByteBuffer contributions, long allocated) {
        if (bytesOf(_ -> true, contributions) < HostMemory.MIN_CHECKED_BYTES) {
            return null;
        }
        RuntimeException shortage = null;
        try {
            long onThisHost = bytesOf(
                    member -> engine.topology()
                            .underThisKernel()
                            .get(parent.group().rankOf(member)),
                    contributions);
            engine.unlocked(() -> HostMemory.requireAvailable(onThisHost, allocated));
        } catch (ShortageException e) {
            shortage = e;
        }
        var _ = collectives.allGather(call, ByteBuffer.allocate(1).put((byte) 0));
        return shortage;
    }

    private long bytesOf(IntPredicate members, ByteBuffer contributions) {
        return IntStream.range(0, parent.size())
                .filter(members)
                .mapToLong(member -> contributions.getLong((2 * member + 1) * Long.BYTES))
                .sum();
    }

    private Descriptor build(Parts built, MemorySegment exposed, SharedMemory.Handle handle) {
        parts = built;
        Context context = built.context;
        MemorySegment served = built.own.data();
        region = engine.registry().register(served, longAtomics);
        ControlBlock lockWords = built.own.control().lockWords(context.size());
        boolean admitsNics = built.isOpenToNicAtomics();
        lockRegion = admitsNics ? openToNics(lockWords) : null;
        // A NIC's atomics are not atomic against a CPU's, so if any member uses the NIC, all must.
        boolean relays = longAtomics && admitsNics;
        Attachments attachments = new Attachments(context, longAtomics);
        if (built.flavor == Flavor.ALLOCATED) {
            attachments.addPermanent(served, region);
        }
        MemorySegment local = built.flavor == Flavor.EXPOSED
                ? attachments.expose(exposed, built.own.control())
                : built.map(context.self(), "create a window").data();
        Server server = new Server(built, attachments, relays);
        WindowHandler handler = new WindowHandler(built, attachments, local, server, this::release);
        window = built.flavor == Flavor.DYNAMIC ? new RmaDynamicWindow(handler, local) : new RmaWindow(handler, local);
        context.setHandler(handler);
        SharedMemory block = SharedBlocks.holding(exposed, 0, exposed.byteSize());
        return new Descriptor(
                local.byteSize(),
                handle,
                served.address(),
                region == null ? 0 : region.rkey(),
                lockRegion == null ? 0 : lockWords.memory().address(),
                lockRegion == null ? 0 : lockRegion.rkey(),
                block == null ? SharedMemory.Handle.NONE : block.handle(),
                block == null ? 0 : exposed.address() - block.segment().address(),
                relays);
    }

    private @Nullable Region openToNics(ControlBlock lockWords) {
        try {

            return engine.registry().register(lockWords.memory(), true);
        } catch (OutOfResourcesException locksGoByTheQueue) {
            return null;
        }
    }

    private RmaWindow finish(String call, Descriptor own, @Nullable RuntimeException failure) {
        ByteBuffer out = ByteBuffer.allocate(1 + Descriptor.BYTES).put((byte) (failure == null ? 0 : 1));
        own.writeTo(out);
        ByteBuffer all = collectives.allGather(call, out);
        Descriptor[] descriptors = new Descriptor[parent.size()];
        for (int member = 0; member < descriptors.length; member++) {
            if (all.get() != 0) {
                String cause = collectives.broadcast(member, failure == null ? "" : "" + failure.getMessage());
                throw collectives.onAll(
                        new OutOfResourcesException(parent.cannot(call) + "on rank " + member + ", " + cause, failure));
            }
            descriptors[member] = Descriptor.readFrom(all);
        }
        requireNonNull(parts).setDescriptors(descriptors);
        return requireNonNull(window);
    }

    private void release() {
        if (parts != null) {
            Parts unused = parts;
            engine.registry().releaseThen(region, () -> engine.registry().releaseThen(lockRegion, unused::release));
        }
    }

    /** The handler until the window is built, or for ever if that fails. No member sends anything before then. */
    private record Unfinished(Runnable release) implements Handler {
        @Override
        public boolean onRecord(int member, RecordType type, Incoming record) {
            return true;
        }

        @Override
        public void onReleased() {
            release.run();
        }
    }
}
