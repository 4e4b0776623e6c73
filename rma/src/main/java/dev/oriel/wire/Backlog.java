package dev.oriel.wire;

import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import dev.oriel.transport.StreamLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Fragments that wait for a link which is full or still connecting, so that a handler can always answer. Callers wait
 * instead of adding to it, and each protocol limits the answers that a peer may ask for, which bounds it.
 */
final class Backlog {
    private static final int MAX_IDLE_ENTRIES = 32;

    static final class Entry {
        final MemorySegment fragment = Arena.ofAuto().allocate(Link.FRAGMENT_BYTES, Long.BYTES);
        private int fragmentBytes;
        private @Nullable MemorySegment payload;
        private long payloadOffset;
        private long payloadBytes;
        private @Nullable BufferOwner owner;

        void attach(MemorySegment source, long offset, long bytes, BufferOwner lender) {
            payload = source;
            payloadOffset = offset;
            payloadBytes = bytes;
            owner = lender;
        }
    }

    private final ArrayDeque<Entry> waiting = new ArrayDeque<>(0);
    private final ArrayDeque<Entry> idle;

    /** All of a rank's backlogs share their idle entries. */
    Backlog(ArrayDeque<Entry> idle) {
        this.idle = idle;
    }

    Entry newEntry() {
        Entry entry = idle.pollLast();
        return entry != null ? entry : new Entry();
    }

    void add(Entry entry, int fragmentBytes) {
        entry.fragmentBytes = fragmentBytes;
        waiting.add(entry);
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Sends what the link takes, and returns the number of fragments. */
    int drainTo(Link link) {
        int sent = 0;
        long at;
        while (!waiting.isEmpty() && (at = link.tryClaim()) != Link.FULL) {
            send(waiting.remove(), link, at);
            sent++;
        }
        return sent;
    }

    /** Sends an entry that was never added, into a claim that the caller has made. */
    void send(Entry entry, int fragmentBytes, Link link, long at) {
        entry.fragmentBytes = fragmentBytes;
        send(entry, link, at);
    }

    void recycle(Entry entry) {
        entry.payload = null;
        entry.owner = null;
        if (idle.size() < MAX_IDLE_ENTRIES) {
            idle.add(entry);
        }
    }

    void clear() {
        waiting.clear();
    }

    private void send(Entry entry, Link link, long at) {
        MemorySegment.copy(entry.fragment, 0, link.buffer(), at, entry.fragmentBytes);
        if (entry.payload != null && entry.owner != null) {
            ((StreamLink) link)
                    .sendWithPayload(
                            entry.fragmentBytes, entry.payload, entry.payloadOffset, entry.payloadBytes, entry.owner);
        } else {
            link.send(entry.fragmentBytes);
        }
        recycle(entry);
    }
}
