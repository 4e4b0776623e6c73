package dev.oriel.shm;

import static java.util.Objects.requireNonNull;

import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Both directions between this rank and one on its host. Each direction gets its ring when it is first used. */
final class ShmLink implements Link {
    private static final int FRAGMENTS_PER_POLL = 16;

    /** Someone is likely to be waiting for so short a fragment, and a look at the next would cost a cache miss. */
    private static final int MAX_URGENT_BYTES = 256;

    final int rank;
    private final int ownRank;
    private final SharedMemory.Handle address;
    private final Mappings mappings;
    private final int slots;
    private final long patienceNanos;
    private final Runnable onBroken;
    private @Nullable SharedMemory mapping;
    private @Nullable Inbox peer;
    private @Nullable Ring outgoing;
    private @Nullable Ring incoming;
    private int process = Processes.NONE;
    private int slot = -1;
    private int consumedBytes;
    private boolean refused;
    private boolean closed;
    private boolean isShort;
    private long shortSinceNanos;
    private @Nullable String breakage;

    /** @param patienceNanos how long this rank may lack the descriptors or the memory to connect */
    ShmLink(
            int rank,
            int ownRank,
            SharedMemory.Handle address,
            Mappings mappings,
            int slots,
            long patienceNanos,
            Runnable onBroken) {
        this.rank = rank;
        this.ownRank = ownRank;
        this.address = address;
        this.mappings = mappings;
        this.slots = slots;
        this.patienceNanos = patienceNanos;
        this.onBroken = onBroken;
        mapInbox();
    }

    @Override
    public boolean isConnected() {
        return !closed && breakage == null && !isShort;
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

    /** Offers what has arrived, and returns how many offers were taken up. */
    int deliver(Receiver receiver) {
        Ring ring = incoming;
        int work = 0;
        for (long length; ring != null && !closed && work < FRAGMENTS_PER_POLL && (length = ring.peek()) != 0; work++) {
            if (length < 0 || length > FRAGMENT_BYTES) {
                incoming = null;
                breakWith("its ring in shared memory is damaged");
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
        if (isShort && !closed && breakage == null) {
            mapInbox();
        }
        if (!isConnected() || peer == null) {
            return;
        }
        if (peer.isClosed()) {
            breakWith("it stopped without waiting for the job to end");
        } else if (process != Processes.NONE
                ? Linux.hasEnded(process, scratch)
                : !Processes.isOwn(address) && !address.isReachable()) {
            breakWith("its process has ended");
        }
    }

    /** Reports a broken link once all that arrived has been offered. Returns false while that is still to come. */
    boolean reportIfBroken(Receiver receiver) {
        if (breakage == null || closed) {
            return true;
        }
        if (hasInput()) {
            return false;
        }
        closed = true;
        receiver.onLinkLost(rank, breakage);
        return true;
    }

    void release() {
        closed = true;
        peer = null;

        if (process != Processes.NONE) {
            Linux.close(process);
        }
    }

    private boolean hasInput() {
        return !closed && incoming != null && incoming.peek() != 0;
    }

    private void mapInbox() {
        try {
            if (mapping == null) {
                mapping = SharedMemory.open(address);
                peer = new Inbox(mappings.add(mapping), slots);
            }
            if (process == Processes.NONE) {
                process = Processes.open(address);
            }
            if (slot >= 0) {
                mapping.reserve(Inbox.ringOffset(slot), Ring.BYTES);
            }
            isShort = false;
        } catch (UnreachableMemoryException e) {
            breakWith("its process has ended");
        } catch (OutOfResourcesException e) {
            onShortage(e);
        }
    }

    /** A broken link has its peer taken for dead, which a passing shortage here is no reason for. */
    private void onShortage(OutOfResourcesException cause) {
        if (!isShort) {
            isShort = true;
            shortSinceNanos = System.nanoTime();
        } else if (System.nanoTime() - shortSinceNanos >= patienceNanos) {
            breakWith("rank " + ownRank + " could not connect to it: " + cause.getMessage());
        }
    }

    private @Nullable Ring openRing() {
        if (peer == null || !isConnected()) {
            return null;
        }
        slot = slot >= 0 ? slot : peer.takeSlot();
        if (slot >= peer.slots()) {
            breakWith("more than " + Inbox.MAX_SLOTS + " ranks on its host send to it");
            return null;
        }
        mapInbox();
        if (!isConnected()) {
            return null;
        }
        peer.announce(slot, ownRank);
        outgoing = peer.ring(slot);
        return outgoing;
    }

    private void breakWith(String cause) {
        breakage = cause;
        onBroken.run();
    }
}
