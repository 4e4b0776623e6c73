package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import dev.oriel.wire.Channel;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The operations on one target that are under way. Completion is three counts: of replies, of payloads sent and of the
 * card's operations. A reply tells that all earlier fragments have been applied.
 */
final class Outstanding {
    final Context context;
    final int target;
    final Channel channel;
    final Replies replies;
    final Faults faults;

    private final Kind kind;
    private final ControlBlock control;
    private final List<Outstanding> touched;
    private final @Nullable DirectLink card;
    private boolean listed;
    private long fragmentsBeforeLastRequest;
    private long lastPayload;
    private boolean cardUnflushed;
    private long cardFlushedAt;

    /** It adds itself to the list of the touched when it has something to flush. */
    Outstanding(
            Context context,
            Kind kind,
            int target,
            ControlBlock control,
            @Nullable DirectLink card,
            List<Outstanding> touched) {
        this.context = context;
        this.kind = kind;
        this.target = target;
        this.control = control;
        this.card = card;
        this.touched = touched;
        channel = context.channelTo(target);
        replies = new Replies(channel.expectedPayload());
        faults = new Faults(context, target, null);
    }

    /** Waits until a record may be written, which must then happen without a pause. */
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

    /**
     * Goes just ahead of a record that may hold only a chunk of its operation. No origin knows a dynamic window's bounds,
     * and a chunk that happens to lie in attached memory must not be applied if the whole does not.
     */
    void tellExtent(long offset, @Nullable CompiledType type, long chunk, long bytes) {
        if (kind == Kind.DYNAMIC && chunk < bytes) {
            long lowest = type == null ? 0 : type.lowestByte();
            long end = type == null ? bytes : type.endByte();
            channel.begin(RecordType.EXTENT, context.id(), 0, 0, offset + lowest, end - lowest, 0);
            commit();
        }
    }

    /** Commits a record that is not answered. */
    void commit() {
        channel.commit();
        countFragment();
    }

    void commitWithPayload(MemorySegment source, long offset, long bytes, Faults owner) {
        lastPayload = channel.commitWithPayload(source, offset, bytes, owner);
        countFragment();
    }

    /** Commits a record whose reply goes to a position in a destination, if there is one. */
    void commitRequest(
            @Nullable MemorySegment destination,
            @Nullable CompiledType type,
            long position,
            long bytes,
            boolean asPayload,
            Faults owner) {
        commit();
        replies.expect(destination, type, position, bytes, asPayload, owner);
        fragmentsBeforeLastRequest = fragmentsSent();
    }

    void send(RecordType type, int detail, String call) {
        awaitRoom(false, call);
        channel.begin(type, context.id(), 0, detail, 0, 0, 0);
        commit();
    }

    void noteCardOperation() {
        cardUnflushed = true;
        touch();
    }

    long fragmentsSent() {
        return control.get(ControlBlock.fragmentsSent(target));
    }

    long unconfirmedFragments() {
        return fragmentsSent() - fragmentsBeforeLastRequest + replies.asked() - replies.answered();
    }

    /** Whether the target may not have applied all fragments yet. */
    boolean hasFragmentsInFlight() {
        return unconfirmedFragments() > 0;
    }

    /** Whether a record sent now could take effect before an earlier operation. */
    boolean canBeOvertaken() {
        return replies.awaitsPayload() || cardUnflushed || cardCompleted() < cardFlushedAt;
    }

    /** Asks for the confirmations that {@link #flush} waits for, so that several targets can answer at once. */
    void startFlush(String call) {
        if (fragmentsSent() > fragmentsBeforeLastRequest) {
            awaitRoom(true, call);
            channel.begin(RecordType.FLUSH, context.id(), 0, 0, 0, 0, 0);
            commitRequest(null, null, 0, 0, false, faults);
        }
        channel.push();
        if (cardUnflushed && !tryFlushCard()) {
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
        await("a flush", replies.asked(), lastPayload, cardFlushedAt, call);
        faults.throwFirst();
    }

    /** Waits until the buffers of all earlier operations are free, and throws their first error known so far. */
    void flushLocally(String call) {
        awaitBuffers(call);
        faults.throwFirst();
    }

    /** Waits until all earlier operations are done with their buffers. */
    void awaitBuffers(String call) {
        await("a transfer", replies.asked(), lastPayload, cardBusyUntil(), call);
    }

    /** Waits until sources are free and the card's atomics have taken effect, but not for replies. */
    void awaitSources(String call) {
        await("a transfer", 0, lastPayload, cardBusyUntil(), call);
    }

    /** Waits, revoked or not, until nothing can touch the caller's buffers or the target's memory any more. */
    void settle() {
        long asked = replies.asked();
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

    long lastPayload() {
        return lastPayload;
    }

    long cardBusyUntil() {
        return card == null ? 0 : card.busyUntil();
    }

    /** Tells whether the counts are reached, and throws if they cannot be. */
    boolean test(long asked, long payload, long cardPosition, String call) {
        if (!replies.isAbandoned() && hasReached(asked, payload, cardPosition)) {
            return true;
        }
        // The card cannot be stopped, and needs no one's help to finish.
        if (context.isDead(target) || cardCompleted() >= cardPosition) {
            context.requireAlive(target, call);
        }
        return false;
    }

    /** Takes this off the list of the touched, if nothing is left to flush. */
    boolean unlistIfFlushed() {
        listed = !context.isDead(target) && (hasFragmentsInFlight() || canBeOvertaken() || !faults.isEmpty());
        return !listed;
    }

    boolean tryFlushCard() {
        if (cardUnflushed && card != null) {
            if (!card.tryFlush()) {
                return false;
            }
            cardUnflushed = false;
            cardFlushedAt = card.posted();
        }
        return true;
    }

    long cardFlushedAt() {
        return cardFlushedAt;
    }

    private void await(String what, long asked, long payload, long cardPosition, String call) {
        if (!test(asked, payload, cardPosition, call)) {
            try (Wait wait = context.await(what, target)) {
                do {
                    wait.pause();
                } while (!test(asked, payload, cardPosition, call));
            }
        }
    }

    private boolean hasReached(long asked, long payload, long cardPosition) {
        return replies.answered() >= asked && channel.hasSentPayload(payload) && cardCompleted() >= cardPosition;
    }

    long cardCompleted() {
        return card == null ? 0 : card.completed();
    }

    private void countFragment() {
        control.count(ControlBlock.fragmentsSent(target));
        touch();
    }

    private void touch() {
        if (!listed) {
            listed = true;
            touched.add(this);
        }
    }
}
