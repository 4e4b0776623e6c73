package dev.oriel.shm;

import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.linux.Mappings;
import dev.oriel.ffm.linux.Processes;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.ffm.linux.UnreachableMemoryException;
import dev.oriel.transport.Link;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Both directions between this rank and one on its host. Each direction gets its ring when it is first used. */
final class ShmLink implements Link {
    private static final int FRAGMENTS_PER_POLL = 16;

    /** A poll ends after so short a fragment: a thread probably waits for it, and looking further misses the cache. */
    private static final int MAX_URGENT_BYTES = 256;

    final int rank;
    private final TransportContext context;
    private final SharedMemory.Handle address;
    private final Mappings mappings;
    private final int slots;

    private final Runnable onBroken;
    private @Nullable SharedMemory mapping;
    private @Nullable Inbox peer;
    private @Nullable Ring outgoing;
    private @Nullable Ring incoming;
    private int process;
    private int slot = -1;
    private int consumedBytes;
    private boolean refused;
    private boolean closed;
    private boolean mayRetryMapping;
    private @Nullable String shortage;
    private LinkLoss evidence = LinkLoss.ENDED;
    private @Nullable String breakage;

    ShmLink(int rank, TransportContext context, Mappings mappings, int slots, Runnable onBroken) {
        this.rank = rank;
        this.context = context;
        address = SharedMemory.Handle.readFrom(ByteBuffer.wrap(context.addressOf(rank)));
        this.mappings = mappings;
        this.slots = slots;

        this.onBroken = onBroken;
        process = Processes.open(address);
        mapInbox();
    }

    @Override
    public boolean isConnected() {
        return !closed && breakage == null && shortage == null && !mayRetryMapping;
    }

    @Override
    public @Nullable String shortage() {
        return shortage;
    }

    @Override
    public long tryClaim() {
        Ring ring = outgoing != null ? outgoing : openRing();
        if (ring == null || !isConnected()) {
            return FULL;
        }
        refused = !ring.hasRoom();
        return refused ? FULL : ring.fragmentOffset();
    }

    @Override
    public MemorySegment buffer() {
        return requireNonNull(outgoing).memory;
    }

    @Override
    public void send(int bytes) {
        Ring ring = requireNonNull(outgoing);
        ring.publish(bytes);
        nudge();
        ring.clearAhead();
    }

    @Override
    public boolean isDrained() {
        return true;
    }

    @Override
    public void nudge() {
        if (peer != null) {
            peer.ringIfArmed();
        }
    }

    /** The memory stays mapped until the transport closes, since a poll may be reading it. */
    @Override
    public void close() {
        closed = true;
    }

    boolean receives() {
        return incoming != null;
    }

    void receiveFrom(Ring ring) {
        incoming = ring;
    }

    /** Delivers what has arrived, and returns from how many fragments the receiver took something. */
    int deliver(Receiver receiver) {
        Ring ring = incoming;
        int work = 0;
        for (long length; ring != null && !closed && work < FRAGMENTS_PER_POLL && (length = ring.peek()) != 0; work++) {
            if (length < 0 || length > FRAGMENT_BYTES) {
                incoming = null;
                breakWith(LinkLoss.UNREACHABLE, "its ring in shared memory is damaged");
                break;
            }
            int rest = (int) length - consumedBytes;
            int taken = receiver.onFragment(rank, ring.memory, ring.fragmentOffset() + consumedBytes, rest);
            if (taken < rest) {
                consumedBytes += taken;
                return work + Integer.signum(taken);
            }
            consumedBytes = 0;
            if (ring.consume((int) length)) {
                nudge();
            }
            if (length <= MAX_URGENT_BYTES) {
                return work + 1;
            }
        }
        return work;
    }

    /** Asks to be woken for room if that is wanted, and returns false if there is work already. */
    boolean arm() {
        if (refused && outgoing != null && !closed) {
            outgoing.askForRoom();
            refused = !outgoing.hasRoom();
            if (!refused) {
                return false;
            }
        }
        return !hasInput();
    }

    /** Tries again after a shortage, and looks for the peer's death. */
    void tick(MemorySegment scratch) {
        if ((shortage != null || mayRetryMapping) && !closed && breakage == null) {
            mapInbox();
        }
        if (!isConnected() || peer == null) {
            return;
        }
        if (peer.isClosed()) {
            breakWith(LinkLoss.ENDED, "it stopped without waiting for the job to end");
        } else if (process != Processes.NONE
                ? Linux.hasEnded(process, scratch)
                : !Processes.isOwn(address) && !address.isReachable()) {
            breakWith(LinkLoss.ENDED, "its process has ended");
        }
    }

    /** Reports a broken link once all that arrived has been delivered. Returns false until then. */
    boolean reportIfBroken(Receiver receiver) {
        if (breakage == null || closed) {
            return true;
        }
        if (hasInput()) {
            return false;
        }
        closed = true;
        receiver.onLinkLost(rank, evidence, breakage);
        return true;
    }

    void release() {
        closed = true;
        peer = null;

        if (process != Processes.NONE) {
            Linux.close(process);
            process = Processes.NONE;
        }
    }

    private boolean hasInput() {
        return !closed && incoming != null && incoming.peek() != 0;
    }

    private void mapInbox() {
        mayRetryMapping = false;
        try {
            if (mapping == null) {
                mapping = SharedMemory.open(address);
                peer = new Inbox(mappings.add(mapping), slots);
            }

            if (slot >= 0) {
                mapping.reserve(Inbox.ringOffset(slot), Ring.BYTES);
            }
            shortage = null;
        } catch (UnreachableMemoryException e) {
            mayRetryMapping = e.isTemporary();
            if (!mayRetryMapping) {
                breakWith(LinkLoss.ENDED, "its process has ended");
            }
        } catch (ShortageException e) {
            if (e.isOfDescriptors() && context.spendReserve()) {
                mapInbox();
            } else {
                shortage = e.getMessage();
            }
        }
    }

    private @Nullable Ring openRing() {
        if (peer == null || !isConnected()) {
            return null;
        }
        slot = slot >= 0 ? slot : peer.takeSlot();
        if (slot >= peer.slots()) {
            breakWith(LinkLoss.UNREACHABLE, "more than " + Inbox.MAX_SLOTS + " ranks on its host send to it");
            return null;
        }
        mapInbox();
        if (!isConnected()) {
            return null;
        }
        peer.announce(slot, context.rank());
        outgoing = peer.ring(slot);
        return outgoing;
    }

    private void breakWith(LinkLoss seen, String cause) {
        evidence = seen;
        breakage = cause;
        onBroken.run();
    }
}
