package dev.oriel.wire;

import dev.oriel.Route;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.Link;
import dev.oriel.transport.StreamLink;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ordered stream of records to one rank, which may be this one. Records are batched into a fragment, which is sent
 * when it is full, on {@link #push}, or with the next poll. Writing never fails: what the link refuses is kept, and
 * what is meant for a dead rank is dropped. A user's call waits while {@link #isBackedUp}; a handler need not.
 */
public final class Channel {
    /** Longer transfers are split, so that other records get their turn. */
    public static final int MAX_ZERO_COPY_BYTES = 4 * 1024 * 1024;

    private final Channels channels;
    private final Backlog backlog;
    private final int rank;
    private final ZeroCopyReceive zeroCopyReceive = new ZeroCopyReceive();
    private final Outgoing record = new Outgoing(this);
    private Route route;
    private Link link;
    private boolean closed;

    // The open fragment is a claim on the link or, if the link had no room, this entry for the backlog.
    private Backlog.@Nullable Entry backlogEntry;
    private MemorySegment buffer = MemorySegment.NULL;
    private boolean open;
    private long start;
    private int usedBytes;
    private int begunBytes;
    private long mark;

    private long zeroCopySends;
    boolean queuedForPush;

    /** Set by whatever arrives from the rank, and cleared by whoever watches it. */
    public boolean heard;

    /** Set by each record for the rank, and cleared by whoever makes sure that they arrive. */
    public boolean written;

    Channel(Channels channels, Backlog backlog, int rank, Route route, Link link) {
        this.channels = channels;
        this.backlog = backlog;
        this.rank = rank;
        this.route = route;
        this.link = link;
    }

    public int rank() {
        return rank;
    }

    /** The route, which is final once the channel is connected. */
    public Route route() {
        return route;
    }

    public boolean isConnected() {
        return !closed && link.isConnected();
    }

    public @Nullable String shortage() {
        return closed ? null : link.shortage();
    }

    public boolean isBackedUp() {
        return !backlog.isEmpty();
    }

    public ZeroCopyReceive zeroCopyReceive() {
        return zeroCopyReceive;
    }

    /** The link, if it is connected and reaches the peer's memory. */
    public @Nullable DirectLink directLink() {
        return isConnected() && link instanceof DirectLink direct ? direct : null;
    }

    public boolean takesZeroCopy() {
        return link instanceof StreamLink;
    }

    public boolean prefersZeroCopy(long bytes) {
        return link instanceof StreamLink stream && bytes >= stream.minZeroCopyBytes();
    }

    /** Starts a record. The object is reused. */
    public Outgoing newRecord(RecordType type, long context) {
        return record.start(type, context);
    }

    long begin(Outgoing begun, int dataBytes) {
        assert dataBytes >= 0 && dataBytes <= RecordFormat.MAX_DATA_BYTES;
        begunBytes = RecordFormat.sizeOf(dataBytes);
        if (!open || usedBytes + begunBytes > Link.FRAGMENT_BYTES) {
            nextFragment();
        }
        mark++;
        written = true;
        long at = start + usedBytes;
        RecordFormat.writeHeader(buffer, at, begun, dataBytes);
        return at + RecordFormat.HEADER_BYTES;
    }

    public MemorySegment buffer() {
        return buffer;
    }

    public void commit() {
        if (!closed) {
            usedBytes += begunBytes;
            channels.pushSoon(this);
        }
    }

    /** Identifies the record just committed, until another begins or its fragment is sent. */
    public long mark() {
        return mark;
    }

    /**
     * Adds whole words to the data of the marked record, and returns their offset in {@link #buffer}; or {@link
     * Link#FULL}, if it can no longer grow.
     */
    public long tryExtend(long marked, int bytes) {
        if (marked != mark || closed || usedBytes + bytes > Link.FRAGMENT_BYTES) {
            return Link.FULL;
        }
        long end = start + usedBytes;
        RecordFormat.addDataBytes(buffer, end - begunBytes, bytes);
        begunBytes += bytes;
        usedBytes += bytes;
        return end;
    }

    /** Commits and pushes. The channel is queued for a later push only if something remains unsent. */
    public void commitAndPush() {
        usedBytes += closed ? 0 : begunBytes;
        push();
        if (hasUnsent()) {
            channels.pushSoon(this);
        }
    }

    /**
     * Commits, and sends the fragment with zero-copy data behind it. The record's handler says where that goes.
     *
     * @param source native memory that any thread may read, busy until {@link #hasSentZeroCopy} of the result
     */
    public long commitWithZeroCopy(MemorySegment source, long offset, long bytes, BufferOwner owner) {
        commit();
        if (closed) {
            return zeroCopySends;
        }
        if (backlogEntry != null) {
            backlogEntry.attachZeroCopyData(source, offset, bytes, owner);
            seal();
        } else {
            ((StreamLink) link).sendWithZeroCopy(usedBytes, source, offset, bytes, owner);
            sent();
        }
        channels.counters().zeroCopyBytesSent += bytes;
        return ++zeroCopySends;
    }

    public boolean hasSentZeroCopy(long ticket) {
        return ticket == 0 || closed || ((StreamLink) link).zeroCopySendsCompleted() >= ticket;
    }

    /** Sends what has been committed, as far as the link allows. */
    public void push() {
        tryPush();
        if (hasUnsent()) {
            channels.wakeAgents.run();
        }
    }

    /** Returns the number of fragments that the link took. */
    public int tryPush() {
        return tryPush(false);
    }

    private int tryPush(boolean hasMoreToCome) {
        int fragments = backlog.isEmpty() ? 0 : backlog.drainTo(link);
        if (usedBytes == 0) {
            return fragments;
        }
        if (backlogEntry == null && hasMoreToCome) {
            link.sendWithMoreToCome(usedBytes);
        } else if (backlogEntry == null) {
            link.send(usedBytes);
        } else {
            long at = backlog.isEmpty() ? link.tryClaim() : Link.FULL;
            if (at == Link.FULL) {
                return fragments;
            }
            backlog.send(backlogEntry, usedBytes, link, at);
            backlogEntry = null;
        }
        sent();
        return fragments + 1;
    }

    boolean hasUnsent() {
        return usedBytes > 0 || !backlog.isEmpty();
    }

    public boolean isDrained() {
        return !isConnected() || (!hasUnsent() && link.isDrained());
    }

    /** Wakes a rank on this host after a store into memory that it may be waiting on. */
    public void nudge() {
        if (!closed) {
            link.nudge();
        }
    }

    /** Moves to another link before the first one has carried anything. */
    void reroute(Route newRoute, Link newLink) {
        link.close();
        route = newRoute;
        link = newLink;
    }

    void close() {
        if (!closed) {
            forget();
            link.close();
        }
    }

    /**
     * Sends one record straight to the link, since an error may have left this object half updated. A link that still
     * has bytes to send may be in the middle of a fragment, and gets nothing.
     */
    void sendLast(MemorySegment fragment) {
        if (link.isDrained()) {
            var _ = trySend(link, fragment);
        }
    }

    static boolean trySend(Link link, MemorySegment fragment) {
        long at = link.isConnected() ? link.tryClaim() : Link.FULL;
        if (at != Link.FULL) {
            MemorySegment.copy(fragment, 0, link.buffer(), at, fragment.byteSize());
            link.send((int) fragment.byteSize());
        }
        return at != Link.FULL;
    }

    /** Stops using the link, and leaves it to its transport to close. */
    void forget() {
        closed = true;
        backlog.clear();
        zeroCopyReceive.drop();
        open = false;
        usedBytes = 0;
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // Saves the collector's write barrier.
    private void nextFragment() {
        if (open) {
            tryPush(true);
        }
        if (usedBytes > 0) {
            seal();
        }
        start = closed || backlogEntry != null || !backlog.isEmpty() ? Link.FULL : link.tryClaim();
        if (start == Link.FULL) {
            backlogEntry = backlogEntry != null ? backlogEntry : backlog.newEntry();
            buffer = backlogEntry.fragment;
            start = 0;
        } else if (buffer != link.buffer()) {
            buffer = link.buffer();
        }
        open = true;
    }

    private void seal() {
        backlog.add(Objects.requireNonNull(backlogEntry), usedBytes);
        backlogEntry = null;
        sent();
    }

    private void sent() {
        channels.counters().fragmentsSent++;
        channels.counters().fragmentBytesSent += usedBytes;
        mark++;
        open = false;
        usedBytes = 0;
        if (!backlog.isEmpty() || !link.isDrained()) {
            channels.wakeAgents.run();
        }
    }
}
