package dev.oriel.shm;

import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.linux.Mappings;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;

/** Fragments between the ranks of one host, through each receiver's {@link Inbox}. */
final class ShmTransport implements Transport {
    private final TransportContext context;
    private final Mappings mappings = new Mappings();
    private final SharedMemory memory;
    private final Inbox inbox;
    private final Int2ObjectHashMap<ShmLink> byRank = new Int2ObjectHashMap<>();
    private final List<ShmLink> links = new ArrayList<>();
    private final MemorySegment sleepScratch = Arena.ofAuto().allocate(Linux.SCRATCH_BYTES, Long.BYTES);
    private final MemorySegment tickScratch = Arena.ofAuto().allocate(Linux.SCRATCH_BYTES, Long.BYTES);
    private ShmLink[] receiving = {};
    private int announcementsSeen;
    private boolean hasBrokenLinks;

    ShmTransport(TransportContext context) {
        this.context = context;
        int slots = Math.min(context.size(), Inbox.MAX_SLOTS);
        memory = SharedMemory.create("inbox", Inbox.ringOffset(slots), Inbox.HEADER_BYTES);
        inbox = new Inbox(mappings.add(memory), slots);
    }

    @Override
    public byte[] address() {
        return memory.handle().toBytes();
    }

    @Override
    public ShmLink connect(int rank) {
        ShmLink link = byRank.get(rank);
        if (link == null) {
            link = new ShmLink(rank, context, mappings, inbox.slots(), () -> hasBrokenLinks = true);
            byRank.put(rank, link);
            links.add(link);
        }
        return link;
    }

    @Override
    public int poll(Receiver receiver) {
        // A rung doorbell counts as work, since it may announce a store that a thread here is waiting for.
        int work = inbox.answer() ? 1 : 0;
        if (inbox.announcements() != announcementsSeen) {
            meetNewSenders();
        }
        for (ShmLink link : receiving) {
            work += link.deliver(receiver);
        }
        return hasBrokenLinks ? work + reportBrokenLinks(receiver) : work;
    }

    @Override
    public boolean arm() {
        boolean idle = inbox.arm() && !hasBrokenLinks && inbox.announcements() == announcementsSeen;
        for (int i = 0; idle && i < links.size(); i++) {
            idle = links.get(i).arm();
        }
        return idle;
    }

    @Override
    public void await(long timeoutNanos) {
        inbox.sleepWhileArmed(timeoutNanos, sleepScratch);
    }

    @Override
    public void wake() {
        inbox.ringNow();
    }

    @Override
    public void tick() {
        for (int i = 0; i < links.size(); i++) {
            links.get(i).tick(tickScratch);
        }
    }

    @Override
    public void close() {
        if (inbox.memory().scope().isAlive()) {
            inbox.close();
        }
        links.forEach(ShmLink::release);
        mappings.closeAndWait();
    }

    private void meetNewSenders() {
        announcementsSeen = inbox.announcements();
        for (int slot = 0; slot < inbox.slotsTaken(); slot++) {
            int sender = inbox.senderIn(slot);
            if (sender >= 0 && sender < context.size() && !connect(sender).receives()) {
                connect(sender).receiveFrom(inbox.ring(slot));
                receiving = Arrays.copyOf(receiving, receiving.length + 1);
                receiving[receiving.length - 1] = connect(sender);
            }
        }
    }

    private int reportBrokenLinks(Receiver receiver) {
        meetNewSenders();
        hasBrokenLinks = false;
        for (int i = 0; i < links.size(); i++) {
            if (!links.get(i).reportIfBroken(receiver)) {
                hasBrokenLinks = true;
            }
        }
        return hasBrokenLinks ? 0 : 1;
    }
}
