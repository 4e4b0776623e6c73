package dev.oriel.window.path.records;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Request;
import dev.oriel.Route;
import dev.oriel.Status;
import dev.oriel.group.Context;
import dev.oriel.progress.PendingRequest;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import dev.oriel.window.memory.Words;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The operations on one target that are under way. Completion is three counts: of replies, of payloads sent and of the
 * card's operations. A reply tells that all earlier records have been applied.
 */
public final class Outstanding {
    /** A buffer for one value on its way. One whose call threw is not reused, since it may be busy. */
    public record Cell(MemorySegment memory, Faults faults) {}

    public final Context context;
    public final int target;
    public final Channel channel;
    public final Replies replies;
    public final Faults faults;

    private final Runnable enlist;
    private final List<Cell> idleCells = new ArrayList<>(0);
    private boolean listed;
    private long recordsSent;
    private long recordsBeforeLastRequest;
    private long lastPayload;
    private @Nullable DirectLink card;
    private @Nullable BooleanSupplier beforeCardFlush;
    private boolean cardUnflushed;
    private long cardFlushedAt;

    Outstanding(Context context, int target, Runnable enlist) {
        this.context = context;
        this.target = target;
        this.enlist = enlist;
        channel = context.channelTo(target);
        faults = new Faults(context, target, null);
        replies = new Replies(channel.expectedPayload(), faults);
    }

    // Starting operations

    /** Waits until a record may be written, which must then happen without a pause. */
    public void awaitRoom(boolean forReply, String call) {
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

    void commitWithPayload(MemorySegment source, long offset, long bytes, Faults owner) {
        lastPayload = channel.commitWithPayload(source, offset, bytes, owner);
        noteRecord();
    }

    /** Commits a record that is answered. The caller says at once what reply it expects. */
    public Replies commitRequest() {
        commit();
        recordsBeforeLastRequest = recordsSent;
        return replies;
    }

    /** Waits for the link through the card, and returns null if TCP takes its place. */
    public @Nullable DirectLink awaitCard(String call) {
        try (Wait wait = context.await("a connection", target)) {
            while (channel.route() == Route.RDMA && channel.directLink() == null) {
                context.requireAlive(target, call);
                wait.pause();
            }
        }
        return card();
    }

    /** The link through the card, once that has been connected. */
    public @Nullable DirectLink card() {
        if (card == null) {
            card = channel.directLink();
        }
        return card;
    }

    /** Says that the completion of what was last posted proves that all earlier operations have taken effect. */
    public void noteFlushOfCard() {
        cardUnflushed = false;
        cardFlushedAt = requireNonNull(card).posted();
        touch();
    }

    /** Holds flushes up until an operation that found no room has been posted, which the argument tries. */
    public void flushCardAfter(BooleanSupplier tryToPost) {
        beforeCardFlush = tryToPost;
        noteCardOperation();
    }

    public void noteCardOperation() {
        cardUnflushed = true;
        touch();
    }

    Faults faultsFor(boolean ownRequest) {
        return ownRequest ? new Faults(context, target, faults) : faults;
    }

    /** A request that completes once the operation just started is done with its buffers. */
    Request newRequest(long bytes, Faults own, boolean fetches) {
        channel.push();
        long asked = fetches ? replies.asked : 0;
        long payload = lastPayload;
        long cardPosition = cardBusyUntil();
        return new PendingRequest(
                context.engine(), "a transfer", context.group().rankOf(target)) {
            @Override
            protected void check() {
                if (isDoneWith(asked, payload, cardPosition, "finish a transfer")) {
                    own.throwFirst();
                    complete(new Status(target, Communicator.ANY_TAG, bytes));
                }
            }
        };
    }

    public Cell takeCell() {
        return idleCells.isEmpty()
                ? new Cell(Arena.ofAuto().allocate(Long.BYTES, Long.BYTES), new Faults(context, target, null))
                : idleCells.removeLast();
    }

    public void giveCell(Cell cell) {
        idleCells.add(cell);
    }

    // Waiting for them

    /** Waits for the value that an operation has been told to leave in a cell, and takes the cell back. */
    public long awaitValue(Cell cell, int bytes, String call) {
        awaitBuffers(call);
        cell.faults().throwFirst();
        giveCell(cell);
        return Words.load(cell.memory(), 0, bytes);
    }

    /** Asks for the confirmations that a flush waits for, so that several targets can answer at once. */
    public void startFlush(String call) {
        if (recordsSent > recordsBeforeLastRequest) {
            awaitRoom(true, call);
            newRecord(RecordType.FLUSH).begin(0);
            commitRequest().expectEmpty();
        }
        channel.push();
        if (!tryFlushCard()) {
            try (Wait wait = context.await("room on a link", target)) {
                do {
                    context.requireAlive(target, call);
                    wait.pause();
                } while (!tryFlushCard());
            }
        }
    }

    /** Waits until all earlier operations have taken effect, and throws their first error. */
    void flush(String call) {
        startFlush(call);
        await("a flush", replies.asked, cardFlushedAt, call);
        faults.throwFirst();
    }

    /** Waits until the buffers of all earlier operations are free, and throws their first error known so far. */
    void flushLocally(String call) {
        awaitBuffers(call);
        faults.throwFirst();
    }

    /** Waits until all earlier operations are done with their buffers. */
    public void awaitBuffers(String call) {
        await("a transfer", replies.asked, cardBusyUntil(), call);
    }

    /** Waits until sources are free and the card's atomics have taken effect, but not for replies. */
    public void awaitSources(String call) {
        await("a transfer", 0, cardBusyUntil(), call);
    }

    /** Waits, revoked or not, until nothing can touch the caller's buffers or the target's memory any more. */
    public void settle() {
        long asked = replies.asked;
        long payload = lastPayload;
        try (Wait wait = context.await("a transfer", target)) {
            while (!context.isDead(target) && !tryFlushCard()) {
                wait.pause();
            }
            long cardPosition = cardFlushedAt;
            while (!context.isDead(target) && !hasReached(asked, payload, cardPosition)) {
                wait.pause();
            }
        }
    }

    /** Waits, revoked or not, until the link has let go of all payloads. */
    void settleSources() {
        long payload = lastPayload;
        try (Wait wait = context.await("a transfer", target)) {
            while (!channel.hasSentPayload(payload)) {
                wait.pause();
            }
        }
    }

    public long recordsSent() {
        return recordsSent;
    }

    /** How many records the target may not have applied yet. */
    public long unconfirmedRecords() {
        return recordsSent - recordsBeforeLastRequest + replies.asked - replies.answered;
    }

    /** Whether a record sent now could take effect before an earlier operation. */
    public boolean canBeOvertaken() {
        return replies.awaitsPayload() || cardUnflushed || cardCompleted() < cardFlushedAt;
    }

    /** Takes this off the list of the touched, if nothing is left to flush. */
    public boolean unlistIfFlushed() {
        listed = !context.isDead(target) && (unconfirmedRecords() > 0 || canBeOvertaken() || !faults.isEmpty());
        return !listed;
    }

    /** Once this has returned true, the card's earlier operations have taken effect when all that is posted has. */
    public boolean tryFlushCard() {
        if (beforeCardFlush != null && !beforeCardFlush.getAsBoolean()) {
            return false;
        }
        beforeCardFlush = null;
        if (cardUnflushed && card != null) {
            if (!card.tryFlush()) {
                return false;
            }
            cardUnflushed = false;
            cardFlushedAt = card.posted();
        }
        return true;
    }

    public long cardFlushedAt() {
        return cardFlushedAt;
    }

    public long cardCompleted() {
        return card == null ? 0 : card.completed();
    }

    private long cardBusyUntil() {
        return card == null ? 0 : card.busyUntil();
    }

    private void await(String what, long asked, long cardPosition, String call) {
        long payload = lastPayload;
        if (!isDoneWith(asked, payload, cardPosition, call)) {
            try (Wait wait = context.await(what, target)) {
                do {
                    wait.pause();
                } while (!isDoneWith(asked, payload, cardPosition, call));
            }
        }
    }

    /** Tells whether the counts are reached, and throws if they cannot be. */
    private boolean isDoneWith(long asked, long payload, long cardPosition, String call) {
        if (!replies.abandoned && hasReached(asked, payload, cardPosition)) {
            return true;
        }
        // The card cannot be stopped, and needs no one's help to finish.
        if (context.isDead(target) || cardCompleted() >= cardPosition) {
            context.requireAlive(target, call);
        }
        return false;
    }

    private boolean hasReached(long asked, long payload, long cardPosition) {
        return replies.answered >= asked && channel.hasSentPayload(payload) && cardCompleted() >= cardPosition;
    }

    private void touch() {
        if (!listed) {
            listed = true;
            enlist.run();
        }
    }
}
