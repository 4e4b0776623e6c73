package dev.oriel.window.memory;

import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.jdk.ArenaHooks;
import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.ffm.jdk.Segments;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.transport.Region;
import dev.oriel.transport.UnpinnableMemoryException;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.RkeyRecall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The memory that this rank serves. Memory that can be withdrawn is kept until no NIC or link can touch it. */
public final class Attachments {
    /** Every offset in a dynamic window is below this. */
    public static final long OFFSET_LIMIT = 1L << 40;

    /** One segment, at its place in the window. */
    public static final class Attachment extends Extents.Extent {
        public final MemorySegment memory;
        public final @Nullable Region region;
        /** The members that hold its rkey, or whose zero-copy data may still be moving to or from it. */
        public final BitSet users = new BitSet(0);

        /** The lifetime of the program's view, if it has one. */
        private @Nullable Arena view;

        private Runnable unhook = () -> {};

        private boolean withdrawing;
        private volatile boolean withdrawn;

        Attachment(long start, MemorySegment memory, @Nullable Region region) {
            super(start, memory.byteSize());
            this.memory = memory;
            this.region = region;
        }
    }

    private final Context context;
    private final Engine engine;
    private final Extents<Attachment> served = new Extents<>();
    private final List<Attachment> recalling = new ArrayList<>(0);
    private final boolean longAtomics;
    /** Where members on this host count their accesses to exposed memory. */
    private @Nullable ControlBlock exposure;

    private @Nullable Offsets offsets;
    private boolean closing;

    public Attachments(Context context, boolean longAtomics) {
        this.longAtomics = longAtomics;
        this.context = context;
        engine = context.engine();
    }

    /** Needs no lock. */
    public static void requireServable(Context context, MemorySegment memory, boolean longAtomics, String call) {
        String fault = !memory.isNative()
                ? "is on the heap"
                : memory.isReadOnly() ? "is read-only" : Buffers.isConfined(memory) ? "is confined to a thread" : null;
        if (fault != null) {
            throw new IllegalArgumentException(
                    context.cannot(call) + "the memory " + fault + ". Allocate it from newArena() or Arena.ofShared()");
        }
        Arguments.requireAlive(context, memory, call);
        if (longAtomics && memory.address() % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    context.cannot(call) + "LONG_ATOMICS needs memory that is aligned to 8 bytes");
        }
    }

    /** Serves the window's own memory, which stays until all members have left. */
    public void addPermanent(MemorySegment memory, @Nullable Region region) {
        served.add(new Attachment(0, memory, region));
    }

    /** Serves the caller's memory from offset 0, and returns a view that dies when it is withdrawn. */
    @SuppressWarnings("MustBeClosedChecker") // withdraw() closes the view.
    public MemorySegment expose(MemorySegment memory, ControlBlock control) {
        exposure = control;
        Attachment attachment = add(0, memory, "expose");
        attachment.view = Arena.ofShared();
        return Segments.view(memory.address(), memory.byteSize(), attachment.view);
    }

    public long attach(MemorySegment memory) {
        Offsets free = offsets = Objects.requireNonNullElseGet(offsets, Offsets::new);
        long start = free.take(memory.byteSize());
        if (start == Offsets.NONE) {
            throw new OutOfResourcesException(context.cannot("attach") + "this window has no " + memory.byteSize()
                    + " offsets in a row left, of its 2^40. Detach memory, or create another window");
        }
        return add(start, memory, "attach").start;
    }

    public void detach(long offset) {
        context.requireOpen("detach");
        Attachment attachment = served.startingAt(offset);
        if (attachment == null) {
            throw new IllegalArgumentException(context.cannot("detach") + "nothing is attached at offset " + offset
                    + ". Use what attach() returned, once");
        }
        withdraw(attachment);
    }

    public boolean isClosing() {
        return closing;
    }

    public void withdrawAll() {
        closing = true;
        // Removing from the end of the sorted list moves no other entry.
        served.all().reversed().forEach(this::withdraw);
        // Other threads are withdrawing these. Wait for them, since no release arrives once the window is gone.
        List.copyOf(recalling).forEach(this::withdraw);
    }

    public @Nullable Attachment covering(long offset, long bytes) {
        return served.covering(offset, bytes);
    }

    public void onRkeyReleased(int member, long start) {
        for (Attachment attachment : recalling) {
            if (attachment.start == start) {
                attachment.users.clear(member);
            }
        }
    }

    private Attachment add(long start, MemorySegment memory, String call) {
        Attachment attachment = new Attachment(start, memory, register(start, memory));
        served.add(attachment);
        try {
            // This check comes last, since another thread may close the window while the memory is being registered.
            if (closing) {
                throw new IllegalStateException(context.cannot(call) + "the window is closed");
            }
            attachment.unhook = ArenaHooks.add(memory, () -> {
                if (!attachment.withdrawn) {
                    engine.runLocked(() -> withdraw(attachment));
                }
            });
        } catch (IllegalStateException closedMeanwhile) {
            withdraw(attachment);
            throw closedMeanwhile;
        }
        return attachment;
    }

    private @Nullable Region register(long start, MemorySegment memory) {
        try {
            // A NIC would go on writing to a file's pages after the file had dropped them.
            return Buffers.mapsFile(memory) ? null : engine.registry().register(memory, longAtomics);
        } catch (UnpinnableMemoryException servedByRecords) {
            return null;
        } catch (RuntimeException e) {
            giveBack(start, memory.byteSize());
            throw e;
        }
    }

    private void giveBack(long start, long bytes) {
        if (offsets != null) {
            offsets.giveBack(start, bytes);
        }
    }

    private void withdraw(Attachment attachment) {
        try (Wait wait = context.await("other ranks to finish with withdrawn memory", -1)) {
            if (attachment.withdrawing) {
                while (!attachment.withdrawn && !engine.isHalted()) {
                    wait.pauseBriefly();
                }
                return;
            }
            attachment.withdrawing = true;
            served.remove(attachment);
            recalling.add(attachment);
            if (exposure != null && !context.isReleased()) {
                awaitMappedAccesses(exposure, wait);
            }
            recall(attachment, wait);
            // The view is closed without the engine's lock, since that waits for every thread to reach a safepoint.
            Arena view = attachment.view;
            while (view != null && !engine.callUnlocked(() -> tryClose(view))) {
                wait.pauseBriefly();
            }
            if (attachment.region != null) {
                engine.registry().release(attachment.region);
            }
            attachment.withdrawn = true;
            attachment.unhook.run();
            giveBack(attachment.start, attachment.bytes);
        }
    }

    private void awaitMappedAccesses(ControlBlock control, Wait wait) {
        control.withdrawExposed();
        for (int member = 0; member < context.size(); member++) {
            while (!engine.isHalted()
                    && !context.isReleased()
                    && control.get(Slot.EXPOSED_ACCESSES.of(member)) != 0
                    && !context.hasStopped(member)) {
                wait.pauseBriefly();
            }
        }
        if (!context.isReleased()) {
            control.withdrawExposed();
        }
    }

    private void recall(Attachment attachment, Wait wait) {
        BitSet users = attachment.users;
        for (int member : users.stream().toArray()) {
            context.newRecord(member, RecordType.RKEY_RECALL)
                    .set(RkeyRecall.START, attachment.start)
                    .send();
        }
        for (int member; !engine.isHalted() && (member = users.nextSetBit(0)) >= 0; ) {
            if (context.isDead(member)) {
                users.clear(member);
            } else {
                wait.pause();
            }
        }
        recalling.remove(attachment);
    }

    private static boolean tryClose(Arena view) {
        try {
            view.close();
            return true;
        } catch (IllegalStateException nativeCallUsesIt) {
            return false;
        }
    }
}
