package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.util.Objects.requireNonNull;

import dev.oriel.Op;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Elements;
import dev.oriel.datatype.Strided;
import dev.oriel.group.Context;
import dev.oriel.transport.BufferOwner;
import dev.oriel.wire.Channel;
import dev.oriel.wire.ExpectedPayload;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Applies the operations that reach this rank as records, and answers them. Each must lie within served memory. */
final class Server implements ExpectedPayload.Listener, BufferOwner {
    private final Core core;
    private final Context context;
    private final Attachments attachments;
    private final ControlBlock control;
    private final AccumulateLock lock;
    private final @Nullable Relay relay;
    private final Span span = new Span();
    private final Elements elements = new Elements();

    private record Fault(int code, long offset, long bytes) {}

    /** Each member's first fault since its last answer. It goes ahead of the next, which bounds the faults sent. */
    private final Int2ObjectHashMap<Fault> untold = new Int2ObjectHashMap<>();

    /** The members whose next record is part of an operation that misses the attached memory. */
    private final BitSet missing = new BitSet(0);

    Server(Core core, Attachments attachments, @Nullable Relay relay) {
        this.core = core;
        this.attachments = attachments;
        this.relay = relay;
        context = core.context();
        control = core.parts().control();
        lock = new AccumulateLock(control, context);
    }

    /** Returns false if the record must be offered again. */
    boolean serve(int member, RecordType type, Incoming record) {
        if (!untold.isEmpty() && isAnswered(type)) {
            tellFault(member);
        }
        switch (type) {
            case FLUSH -> reply(member, Faults.NONE);
            case SIGNAL -> {
                record.require(record.detail() >= 0 && record.detail() < ControlBlock.SIGNALS, "no such signal");
                control.getAndAdd(ControlBlock.signal(record.detail()), 1);
            }
            case SCATTER -> {
                record.require(relay == null || record.flags() == Scatter.PUTS, "atomics that bypass the card");
                if (!Scatter.serve(record, core.parts().served().data(), elements, core.longAtomics() ? null : lock)) {
                    return false;
                }
            }
            case KEY_WANTED -> lendKey(member, record);
            case EXTENT -> missing.set(member, attachments.covering(record.first(), record.second()) == null);
            default -> {
                if (!access(member, type, record)) {
                    return false;
                }
                if (type == RecordType.PUT && span.hasPayload) {
                    return true;
                }
            }
        }
        countApplied(member);
        return true;
    }

    void forgetRelayed(int member) {
        if (relay != null) {
            relay.forget(member);
        }
    }

    @Override
    public void onPayload(int rank, boolean intact) {
        if (!context.isReleased()) {
            int member = context.group().memberOf(rank);
            if (!intact && core.kind() != Kind.ALLOCATED) {
                fault(member, RecordType.PUT, missingMemory());
            }
            countApplied(member);
        }
    }

    /** The origin finds its payload marked as damaged. */
    @Override
    public void onBufferLost() {}

    private boolean access(int member, RecordType type, Incoming record) {
        span.decode(record);
        Channel channel = context.channelTo(member);
        boolean moves = type == RecordType.PUT || type == RecordType.GET;
        record.require(!span.hasPayload || (moves && channel.takesPayloads()), "a payload that does not belong");
        Attachments.Attachment target =
                missing.get(member) ? null : attachments.covering(span.lowest, span.extentBytes);
        record.require(target != null || core.kind() != Kind.ALLOCATED, "an offset outside the window");
        try {
            if (target != null && target.memory.scope().isAlive()) {
                return moves ? move(member, type, record, target) : update(member, type, record, target);
            }
        } catch (IllegalStateException arenaClosedMeanwhile) {
            // Its hook is about to withdraw it.
        }
        missing.clear(member);
        forgetRelayed(member);
        fault(member, type, missingMemory());
        if (span.hasPayload && type == RecordType.PUT) {
            countApplied(member);
        }
        return true;
    }

    private boolean move(int member, RecordType type, Incoming record, Attachments.Attachment target) {
        Channel channel = context.channelTo(member);
        long at = span.offset - target.start;
        long block = span.blockBytes;
        if (span.hasPayload) {
            target.borrowers.set(member);
            if (type == RecordType.PUT) {
                channel.expectedPayload().expectPayload(target.memory, at, span.bytes, this);
            } else {
                channel.begin(RecordType.REPLY, context.id(), Span.PAYLOAD, Faults.NONE, 0, 0, 0);
                channel.commitWithPayload(target.memory, at, span.bytes, this);
            }
        } else if (type == RecordType.PUT) {
            record.require(span.dataBytes == span.bytes, "data of the wrong size");
            Strided.copy(
                    record.buffer(), span.dataOffset, block, target.memory, at, span.strideBytes, block, span.count);
        } else {
            long to = beginReply(channel);
            Strided.copy(target.memory, at, span.strideBytes, channel.buffer(), to, block, block, span.count);
            channel.commit();
        }
        return true;
    }

    private boolean update(int member, RecordType type, Incoming record, Attachments.Attachment target) {
        Element element = elements.fromCode(record.detail());
        Op op = type == RecordType.COMPARE_EXCHANGE ? null : Span.operatorOf(record);
        requireWellFormed(record, element, op);
        if (relay != null) {
            return updateByCard(relay, member, type, record, target, op);
        }
        if (!core.longAtomics() && !lock.tryAcquire()) {
            return false;
        }
        try {
            Channel channel = type == RecordType.ACCUMULATE ? null : context.channelTo(member);
            long to = channel == null ? 0 : beginReply(channel);
            updateByCpu(record, target, element, op, channel == null ? null : channel.buffer(), to);
            if (channel != null) {
                channel.commit();
            }
            return true;
        } finally {
            if (!core.longAtomics()) {
                lock.release();
            }
        }
    }

    private void requireWellFormed(Incoming record, Element element, @Nullable Op op) {
        record.require(
                op == null
                        ? span.bytes == element.bytes() && (span.bytes == Long.BYTES || span.bytes == Integer.BYTES)
                        : element.supports(op) && (op == Op.NO_OP || span.dataBytes == span.bytes),
                "operands that do not fit");
        record.require(
                span.blockBytes == element.bytes() || span.blockBytes % element.bytes() == 0, "part of an element");
        record.require(
                !core.longAtomics() || (element.isLong() && (span.offset | span.strideBytes) % Long.BYTES == 0),
                "no aligned long");
    }

    private void updateByCpu(
            Incoming record,
            Attachments.Attachment target,
            Element element,
            @Nullable Op op,
            @Nullable MemorySegment result,
            long to) {
        long at = span.offset - target.start;
        if (op == null) {
            long old = core.longAtomics()
                    ? Words.atomicCompareAndExchange(target.memory, at, record.dataLong(0), record.dataLong(1))
                    : Words.compareAndExchange(
                            target.memory, at, element.bytes(), record.dataLong(0), record.dataLong(1));
            Words.store(requireNonNull(result), to, element.bytes(), old);
            return;
        }
        for (long done = 0; done < span.bytes; done += span.blockBytes, at += span.strideBytes) {
            Accumulation.apply(
                    core.longAtomics(),
                    op,
                    element,
                    target.memory,
                    at,
                    span.blockBytes,
                    record.buffer(),
                    span.dataOffset + done,
                    result,
                    to + done);
        }
    }

    private boolean updateByCard(
            Relay card, int member, RecordType type, Incoming record, Attachments.Attachment target, @Nullable Op op) {
        if (card.isBroken()) {
            fault(member, type, Faults.CARD_BROKEN);
        } else if (!card.advance(member, record, span, target, op)) {
            return false;
        } else if (type != RecordType.ACCUMULATE) {
            Channel channel = context.channelTo(member);
            long to = beginReply(channel);
            MemorySegment.copy(card.results, 0, channel.buffer(), to, span.bytes);
            channel.commit();
        }
        return true;
    }

    private void lendKey(int member, Incoming record) {
        Attachments.Attachment target = attachments.covering(record.first(), record.second());
        if (target != null && target.region != null) {
            target.borrowers.set(member);
            Channel channel = context.channelTo(member);
            long at = channel.begin(
                    RecordType.KEY_LENT, context.id(), 0, target.region.key(), target.start, target.bytes, Long.BYTES);
            channel.buffer().set(JAVA_LONG_UNALIGNED, at, target.memory.address());
            channel.commit();
        }
        reply(member, Faults.NONE);
    }

    private int missingMemory() {
        return core.kind() == Kind.DYNAMIC && !attachments.isClosing() ? Faults.OUT_OF_BOUNDS : Faults.WITHDRAWN;
    }

    private void fault(int member, RecordType operation, int code) {
        if (isAnswered(operation)) {
            reply(member, code);
        } else if (!untold.containsKey(member)) {
            untold.put(member, new Fault(code, span.offset, span.bytes));
        }
    }

    private void tellFault(int member) {
        Fault fault = untold.remove(member);
        if (fault != null) {
            context.channelTo(member).append(RecordType.FAULT, context.id(), 0, fault.code, fault.offset, fault.bytes);
        }
    }

    private static boolean isAnswered(RecordType type) {
        return switch (type) {
            case GET, GET_ACCUMULATE, COMPARE_EXCHANGE, FLUSH, KEY_WANTED -> true;
            default -> false;
        };
    }

    private long beginReply(Channel channel) {
        return channel.begin(RecordType.REPLY, context.id(), 0, Faults.NONE, 0, 0, (int) span.bytes);
    }

    private void reply(int member, int code) {
        context.channelTo(member).append(RecordType.REPLY, context.id(), 0, code, span.offset, span.bytes);
    }

    private void countApplied(int member) {
        control.count(ControlBlock.fragmentsApplied(member));
    }
}
