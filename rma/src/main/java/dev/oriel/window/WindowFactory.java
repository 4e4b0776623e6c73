package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.DynamicWindow;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.collective.Collectives;
import dev.oriel.group.Context;
import dev.oriel.group.Handler;
import dev.oriel.memory.HostMemory;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.Region;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.Topology;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Creates one window, on all members or on none. It runs under the lock, inside a collective. */
public final class WindowFactory {
    private static final long LOOPBACK_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** More than any host has, and small enough that a sum over all ranks cannot overflow. */
    private static final long MAX_BYTES = 1L << 45;

    private final Context parent;
    private final Engine engine;
    private final Collectives collectives;
    private final boolean longAtomics;
    private @Nullable SharedMemory memory;
    private @Nullable Parts parts;
    private @Nullable Region region;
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
        return create(Kind.ALLOCATED, bytes, MemorySegment.NULL);
    }

    public Window expose(MemorySegment exposed) {
        Attachments.requireServable(parent, exposed, longAtomics, "expose");
        return create(Kind.EXPOSED, exposed.byteSize(), exposed);
    }

    public DynamicWindow dynamic() {
        return (DynamicWindow) create(Kind.DYNAMIC, 0, MemorySegment.NULL);
    }

    private RmaWindow create(Kind kind, long bytes, MemorySegment exposed) {
        String call = kind.factory + (longAtomics ? " with LONG_ATOMICS" : "");
        long allocated = kind == Kind.ALLOCATED ? Math.min(bytes, MAX_BYTES) : 0;
        ByteBuffer offer = ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(parent.contexts().newId())
                .putLong(allocated);
        ByteBuffer offers = collectives.allGather(call, offer);
        Context context = parent.contexts().open(offers.getLong(0), parent.group());
        context.dependOn(parent);
        context.setHandler(new Unfinished(this::release));
        try {
            Descriptor own = new Descriptor(0, SharedMemory.Handle.NONE, 0, 0, false);
            RuntimeException failure = null;
            try {
                long hostBytes = bytesOnThisHost(offers);
                engine.unlocked(() -> {
                    HostMemory.requireAvailable(hostBytes, allocated);
                    memory = SharedMemory.create("window", ControlBlock.bytesFor(context.size()) + allocated);
                });
                own = build(context, kind, bytes, exposed, requireNonNull(memory));
            } catch (OrielException | IllegalStateException e) {
                failure = e;
            }

            return finish(call, own, failure);
        } catch (RuntimeException e) {
            if (window != null) {
                window.close();
            }
            context.abandon();
            throw e;
        }
    }

    private long bytesOnThisHost(ByteBuffer offers) {
        Topology topology = engine.topology();
        return IntStream.range(0, parent.size())
                .filter(member -> topology.sharesMachineWith(parent.group().rankOf(member)))
                .mapToLong(member -> offers.getLong((2 * member + 1) * Long.BYTES))
                .sum();
    }

    private Descriptor build(Context context, Kind kind, long bytes, MemorySegment exposed, SharedMemory own) {
        Parts newParts = new Parts(context, own, kind == Kind.ALLOCATED ? bytes : 0);
        parts = newParts;
        MemorySegment served = newParts.served().data();
        region = engine.registry().register(served);
        Relay relay = usesCardAtomics() ? new Relay(awaitLoopback(context)) : null;
        Attachments attachments = new Attachments(context);
        if (kind == Kind.ALLOCATED) {
            attachments.addPermanent(served, region);
        }
        MemorySegment local = kind == Kind.EXPOSED
                ? attachments.expose(exposed)
                : requireNonNull(newParts.mapped(context.self(), kind.factory)).data();
        Targets targets = new Targets(context, newParts, kind, longAtomics, local);
        Core core = new Core(context, engine, kind, longAtomics, newParts, targets, new Notices(context, newParts));
        window = kind == Kind.DYNAMIC
                ? new RmaDynamicWindow(core, attachments, local)
                : new RmaWindow(core, attachments, local);
        Server server = new Server(core, attachments, relay);
        context.setHandler(new WindowHandler(core, server, attachments, window, this::release));
        return new Descriptor(bytes, own.handle(), served.address(), region == null ? 0 : region.key(), relay != null);
    }

    private RmaWindow finish(String call, Descriptor own, @Nullable RuntimeException failure) {
        ByteBuffer out = ByteBuffer.allocate(1 + Descriptor.BYTES).put((byte) (failure == null ? 0 : 1));
        own.writeTo(out);
        ByteBuffer all = collectives.allGather(call, out);
        Descriptor[] descriptors = new Descriptor[parent.size()];
        for (int member = 0; member < descriptors.length; member++) {
            if (all.get() != 0) {
                String cause =
                        collectives.broadcast(member, failure == null ? "" : String.valueOf(failure.getMessage()));
                throw new OutOfResourcesException(parent.cannot(call) + "on rank " + member + ", " + cause, failure);
            }
            descriptors[member] = Descriptor.readFrom(all);
        }
        requireNonNull(parts).describe(descriptors);
        return requireNonNull(window);
    }

    /** A card's atomics are not atomic against a CPU's, so if anyone uses this rank's card, everyone must. */
    private boolean usesCardAtomics() {
        return longAtomics
                && engine.registry().hasAtomics()
                && IntStream.range(0, parent.size())
                        .anyMatch(member ->
                                engine.topology().routeTo(parent.group().rankOf(member)) == Route.RDMA);
    }

    private DirectLink awaitLoopback(Context context) {
        DirectLink loopback = engine.registry().loopback();
        try (Wait wait = context.await("its card to connect to itself", -1)) {
            while (!loopback.isConnected()) {
                if (wait.hasLasted(LOOPBACK_PATIENCE_NANOS)) {
                    throw new OrielException("the card cannot reach itself. Create the window without LONG_ATOMICS");
                }
                wait.pauseBriefly();
            }
        }
        return loopback;
    }

    private void release() {
        Parts built = parts;
        SharedMemory created = memory;
        if (built != null && window == null) {
            built.close();
        }
        if (created != null) {
            engine.registry().releaseThen(region, built != null ? built::release : created::close);
        }
    }

    /** Stands in until the window is built, and for good if that fails. No member sends anything before then. */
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
