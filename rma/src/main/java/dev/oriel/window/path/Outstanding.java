package dev.oriel.window.path;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Route;
import dev.oriel.Status;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.memory.Words;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.RkeyRecall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The operations on one target that are under way. Three counts tell when they are complete: of replies, of zero-copy
 * sends and of RDMA operations. A reply shows that the target has applied all earlier records.
 */
public final class Outstanding {
    /** The buffer for an operation on one value. If the call throws, its cell may still be busy and is not reused. */
    record Cell(MemorySegment memory, Faults faults) {}

    public final Context context;
    public final int target;
    public final Channel channel;
    final Replies replies;
    public final Faults faults;

    final Rkeys rkeys;

    /** The window's targets that have something to flush. */
    private final List<Outstanding> touched;

    private final List<Cell> idleCells = new ArrayList<>(0);
    private boolean listed;
    long recordsSent;
    private long recordsBeforeLastRequest;
    private long lastZeroCopy;
    private @Nullable DirectLink link;
    private @Nullable BooleanSupplier beforeFlush;
    private boolean needsRdmaFlush;

    /** The position on the link whose completion ends the last flush of RDMA operations. */
    private long rdmaFlushedAt;

    Outstanding(Parts parts, int target, List<Outstanding> touched) {
        this.target = target;
        this.touched = touched;
        context = parts.context;
        rkeys = new Rkeys(this, parts.flavor, parts.descriptorOf(target));
        channel = context.channelTo(target);
        faults = new Faults(context, target, null);
        replies = new Replies(channel.zeroCopyReceive(), faults);
    }

    // Starting operations

    /** Waits until a record may be written. The caller must write it before it waits for anything else. */
    void awaitRoom(boolean forReply, String call) {
        context.requireAlive(target, call);
        if (channel.isBackedUp() || (forReply && !replies.hasRoom())) {
            try (Wait wait = context.await("room on a link", target)) {
                do {
                    wait.pause();
                    context.requireAlive(target, call);
                } while (channel.isBackedUp() || (forReply && !replies.hasRoom()));
            }
        }
    }

    public Outgoing newRecord(RecordType type) {
        return channel.newRecord(type, context.id());
    }

    /** Commits a record that is not answered. */
    void commit() {
        channel.commit();
        noteRecord();
    }

    /** Makes the next flush wait until the target has taken all records so far. */
    public void noteRecord() {
        recordsSent++;
        touch();
    }

    void commitWithZeroCopy(MemorySegment source, long offset, long bytes, Faults owner) {
        lastZeroCopy = channel.commitWithZeroCopy(source, offset, bytes, owner);
        noteRecord();
    }

    /** Commits a record that is answered. The caller must tell the result at once what reply to expect. */
    Replies commitRequest() {
        commit();
        recordsBeforeLastRequest = recordsSent;
        return replies;
    }

    /** Waits for the RDMA link, and returns null if TCP takes its place. */
    @Nullable
    DirectLink awaitLink(String call) {
        try (Wait wait = context.await("a connection", target)) {
            while (channel.route() == Route.RDMA && channel.directLink() == null) {
                context.requireAlive(target, call);
                wait.pause();
            }
        }
        return link();
    }

    /** The RDMA link, once it is connected. */
    public @Nullable DirectLink link() {
        if (link == null) {
            link = channel.directLink();
        }
        return link;
    }

    public void noteRdmaOperation() {
        needsRdmaFlush = true;
        touch();
    }

    /** Notes a request whose answer shows, as a flush would, that all earlier RDMA operations have taken effect. */
    public void noteRdmaAnswer() {
        needsRdmaFlush = false;
        rdmaFlushedAt = requireNonNull(link).posted();
        touch();
    }

    /** Makes flushes wait for an RDMA operation that found the link full. The argument tries to post it again. */
    public void postBeforeFlush(BooleanSupplier tryToPost) {
        beforeFlush = tryToPost;
        noteRdmaOperation();
    }

    Faults faultsFor(Completion completion) {
        return completion == Completion.REQUEST ? new Faults(context, target, faults) : faults;
    }

    /** A request that completes once the operation just started is done with its buffers. */
    Request newRequest(long bytes, Faults own, boolean fetches) {
        channel.push();
        long asked = fetches ? replies.asked : 0;
        long zeroCopy = lastZeroCopy;
        long rdmaPosition = rdmaBusyUntil();
        return new PendingRequest(
                context.engine(), "a transfer", context.group().rankOf(target)) {
            @Override
            protected void check() {
                if (isDoneWith(asked, zeroCopy, rdmaPosition, "finish a transfer")) {
                    own.throwFirst();
                    complete(new Status(target, Communicator.ANY_TAG, bytes));
                }
            }
        };
    }

    Cell takeCell() {
        return idleCells.isEmpty()
                ? new Cell(Arena.ofAuto().allocate(Long.BYTES, Long.BYTES), new Faults(context, target, null))
                : idleCells.removeLast();
    }

    void giveCell(Cell cell) {
        idleCells.add(cell);
    }

    // Waiting for them

    /** Waits until an operation has stored its result in a cell, returns that value and recycles the cell. */
    long awaitValue(Cell cell, int bytes, String call) {
        awaitBuffers(call);
        cell.faults().throwFirst();
        giveCell(cell);
        return Words.load(cell.memory(), 0, bytes);
    }

    /** Asks for the confirmations that a flush waits for, so that several targets can answer at once. */
    void startFlush(String call) {
        if (recordsSent > recordsBeforeLastRequest) {
            awaitRoom(true, call);
            newRecord(RecordType.FLUSH).begin(0);
            commitRequest().expectEmpty();
        }
        channel.push();
        if (!tryFlushRdma()) {
            try (Wait wait = context.await("room on a link", target)) {
                do {
                    context.requireAlive(target, call);
                    wait.pause();
                } while (!tryFlushRdma());
            }
        }
    }

    /** Waits for the earlier operations, and throws their first error that is known by then. */
    void flush(Flush depth, String call) {
        // Only TCP carries everything in one stream. Elsewhere, a later store or RDMA operation could pass a record.
        if (depth == Flush.REMOTE
                || (depth == Flush.ORDERED && unconfirmedRecords() > 0 && channel.route() != Route.TCP)) {
            startFlush(call);
            await("a flush", replies.asked, rdmaFlushedAt, call);
        } else {
            awaitBuffers(call);
            if (depth == Flush.ORDERED && link != null) {
                link.fence();
            }
        }
        faults.throwFirst();
    }

    /** Flushes the RDMA operations so far without waiting. The caller polls the result until it returns true. */
    BooleanSupplier newRdmaFlush() {
        long[] endsAt = {-1};
        return () -> {
            if (endsAt[0] < 0 && !context.isDead(target) && tryFlushRdma()) {
                endsAt[0] = rdmaFlushedAt;
            }
            return context.isDead(target) || (endsAt[0] >= 0 && rdmaCompleted() >= endsAt[0]);
        };
    }

    /** Waits until all earlier operations are done with their buffers. */
    void awaitBuffers(String call) {
        await("a transfer", replies.asked, rdmaBusyUntil(), call);
    }

    /** Waits until the sources of all earlier operations are free, but not for replies. */
    void awaitSources(String call) {
        await("a transfer", 0, rdmaBusyUntil(), call);
    }

    /** Waits, even after a revocation, until nothing can touch the caller's buffers or the target's memory. */
    void settle() {
        long asked = replies.asked;
        long zeroCopy = lastZeroCopy;
        try (Wait wait = context.await("a transfer", target)) {
            while (!context.isDead(target) && !tryFlushRdma()) {
                wait.pause();
            }
            long rdmaPosition = rdmaFlushedAt;
            while (!context.isDead(target) && !hasReached(asked, zeroCopy, rdmaPosition)) {
                wait.pause();
            }
        }
    }

    /** Waits, even after a revocation, until the link no longer reads the sources of zero-copy data. */
    void settleSources() {
        long zeroCopy = lastZeroCopy;
        try (Wait wait = context.await("a transfer", target)) {
            while (!channel.hasSentZeroCopy(zeroCopy)) {
                wait.pause();
            }
        }
    }

    /** How many records the target may not have applied yet. */
    public long unconfirmedRecords() {
        return recordsSent - recordsBeforeLastRequest + replies.asked - replies.answered;
    }

    /** Whether a record sent now could take effect before an earlier operation. */
    public boolean canBeOvertaken() {
        return replies.awaitsZeroCopy() || needsRdmaFlush || rdmaCompleted() < rdmaFlushedAt;
    }

    /** Returns true if nothing is left to flush. The caller must then remove this from the touched targets. */
    boolean unlistIfFlushed() {
        listed = !context.isDead(target) && (unconfirmedRecords() > 0 || canBeOvertaken() || !faults.isEmpty());
        return !listed;
    }

    /** Starts an RDMA flush, which ends at {@link #rdmaFlushedAt}. Returns false if the link is full. */
    private boolean tryFlushRdma() {
        if (beforeFlush != null && !beforeFlush.getAsBoolean()) {
            return false;
        }
        beforeFlush = null;
        if (needsRdmaFlush && link != null && link.tryFlush()) {
            needsRdmaFlush = false;
            rdmaFlushedAt = link.posted();
        }
        return !needsRdmaFlush || link == null;
    }

    private long rdmaCompleted() {
        return link == null ? 0 : link.completed();
    }

    private long rdmaBusyUntil() {
        return link == null ? 0 : link.busyUntil();
    }

    private void await(String what, long asked, long rdmaPosition, String call) {
        long zeroCopy = lastZeroCopy;
        if (!isDoneWith(asked, zeroCopy, rdmaPosition, call)) {
            try (Wait wait = context.await(what, target)) {
                do {
                    wait.pause();
                } while (!isDoneWith(asked, zeroCopy, rdmaPosition, call));
            }
        }
    }

    /** Tells whether the counts are reached, and throws if they cannot be. */
    private boolean isDoneWith(long asked, long zeroCopy, long rdmaPosition, String call) {
        if (!replies.abandoned && hasReached(asked, zeroCopy, rdmaPosition)) {
            return true;
        }
        // A posted request cannot be cancelled, so a revocation throws only once the NIC is done with the buffers.
        if (context.isDead(target) || rdmaCompleted() >= rdmaPosition) {
            context.requireAlive(target, call);
        }
        return false;
    }

    private boolean hasReached(long asked, long zeroCopy, long rdmaPosition) {
        return replies.answered >= asked && channel.hasSentZeroCopy(zeroCopy) && rdmaCompleted() >= rdmaPosition;
    }

    /** Handles a record that the target has sent to this rank as an origin. */
    void onAnswer(RecordType type, Incoming record) {
        switch (type) {
            case REPLY -> replies.onReply(record);
            case RKEY_GRANT -> rkeys.onGranted(record);
            case RKEY_RECALL -> rkeys.onRecalled(record.getLong(RkeyRecall.START));
            default -> {
                if (record.is(Fault.IS_REPLY)) {
                    replies.onFault(record);
                } else {
                    faults.add(record);
                }
            }
        }
    }

    private void touch() {
        if (!listed) {
            listed = true;
            touched.add(this);
        }
    }
}
