package dev.oriel.wire;

import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import dev.oriel.transport.StreamLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Fragments that wait for a link which is full or still connecting, so that a handler can always answer. It is bounded:
 * the program's calls wait instead, and each protocol limits the answers that a peer may ask for.
 */
final class Backlog {
    private static final int MAX_IDLE_ENTRIES = 32;

    static {
        // Loading the class may take a descriptor, and it is first needed just when a link finds none.
        var _ = Entry.class;
    }

    static final class Entry {
        final MemorySegment fragment = Arena.ofAuto().allocate(Link.FRAGMENT_BYTES, Long.BYTES);
        private int fragmentBytes;
        private @Nullable MemorySegment source;
        private long offset;
        private long bytes;
        private @Nullable BufferOwner owner;

        void attachZeroCopyData(MemorySegment source, long offset, long bytes, BufferOwner owner) {
            this.source = source;
            this.offset = offset;
            this.bytes = bytes;
            this.owner = owner;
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
            Entry entry = waiting.remove();
            send(entry, entry.fragmentBytes, link, at);
            sent++;
        }
        return sent;
    }

    void clear() {
        waiting.clear();
    }

    /** Copies an entry into a claim that the caller has made, sends it, and keeps the entry for reuse. */
    void send(Entry entry, int fragmentBytes, Link link, long at) {
        MemorySegment.copy(entry.fragment, 0, link.buffer(), at, fragmentBytes);
        if (entry.source != null && entry.owner != null) {
            ((StreamLink) link).sendWithZeroCopy(fragmentBytes, entry.source, entry.offset, entry.bytes, entry.owner);
        } else {
            link.send(fragmentBytes);
        }
        entry.source = null;
        entry.owner = null;
        if (idle.size() < MAX_IDLE_ENTRIES) {
            idle.add(entry);
        }
    }
}
