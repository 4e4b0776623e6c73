package dev.oriel.window.server;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.datatype.Strided;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.transport.BufferOwner;
import dev.oriel.window.memory.Attachments;
import dev.oriel.window.memory.Attachments.Attachment;
import dev.oriel.window.memory.CardAtomic;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.ControlBlock.Slot;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.Opcode;
import dev.oriel.wire.Channel;
import dev.oriel.wire.ExpectedPayload;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.KeyLent;
import dev.oriel.wire.WindowRecords.KeyWanted;
import dev.oriel.wire.WindowRecords.Reply;
import dev.oriel.wire.WindowRecords.Signal;
import dev.oriel.wire.WindowRecords.Whole;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Applies the operations that reach this rank as records, and answers them. Each must lie within served memory. */
public final class Server implements ExpectedPayload.Listener, BufferOwner {
    private record Failure(int cause, long offset, long bytes) {}

    private final Context context;
    private final Parts parts;
    private final Attachments attachments;
    private final TargetAtomics atomics;
    private final IncomingOperation operation = new IncomingOperation();
    /** Each member's first failure since its last answer. It goes ahead of the next, which bounds the faults sent. */
    private final Int2ObjectHashMap<Failure> untold = new Int2ObjectHashMap<>();
    /** For the members whose next record is part of an operation that misses the attached memory, all of that. */
    private final Int2ObjectHashMap<Failure> missing = new Int2ObjectHashMap<>();

    private boolean awaitsPayload;

    /** The card is null unless it does all atomic operations on this rank's part. */
    public Server(Parts parts, Attachments attachments, @Nullable CardAtomic card) {
        this.parts = parts;
        this.attachments = attachments;
        context = parts.context;
        atomics = new TargetAtomics(parts, operation, card);
    }

    /** Returns false if the record must be offered again. */
    public boolean serve(int member, RecordType type, Incoming record) {
        boolean done = true;
        switch (type) {
            case OPERATION -> done = apply(member, record);
            case WORD_RUN -> done = atomics.tryApplyRun(record);
            case WHOLE -> checkWhole(member, record.getLong(Whole.OFFSET), record.getLong(Whole.BYTES));
            case SIGNAL -> parts.own.control().getAndAdd(ControlBlock.signal(record.getInt(Signal.NUMBER)), 1);
            case KEY_WANTED -> lendKey(member, record);
            default -> newAnswer(member, RecordType.REPLY).append();
        }
        // A payload counts when it has arrived.
        if (done && !(type == RecordType.OPERATION && awaitsPayload)) {
            countApplied(member);
        }
        return done;
    }

    public void onDeath(int member) {
        atomics.forget(member);
    }

    @Override
    public void onPayload(int rank, boolean intact) {
        if (!context.isReleased()) {
            int member = context.group().memberOf(rank);
            if (!intact && parts.flavor != Flavor.ALLOCATED) {
                Attachment target = attachments.covering(operation.lowest, operation.extentBytes);
                boolean isFile = target != null
                        && Buffers.mapsFile(target.memory)
                        && target.memory.scope().isAlive();
                fail(
                        member,
                        false,
                        new Failure(isFile ? Fault.MEMORY_FAULTS : missingMemory(), operation.offset, operation.bytes));
            }
            countApplied(member);
        }
    }

    /** The origin finds its payload marked as damaged. */
    @Override
    public void onBufferLost() {}

    private boolean apply(int member, Incoming record) {
        operation.decode(record);
        awaitsPayload = false;
        Opcode opcode = operation.opcode;
        Channel channel = context.channelTo(member);
        record.require(!operation.hasPayload || (!opcode.isAtomic() && channel.takesPayloads()), "a stray payload");
        Failure miss = missing.isEmpty() ? null : missing.remove(member);
        Attachment target = miss != null ? null : attachments.covering(operation.lowest, operation.extentBytes);
        record.require(target != null || parts.flavor != Flavor.ALLOCATED, "an offset outside the window");
        int cause = missingMemory();
        try {
            if (target != null && opcode.isAtomic() && atomics.isBroken()) {
                cause = Fault.CARD_BROKEN;
            } else if (target != null && target.memory.scope().isAlive()) {
                if (opcode.fetches) {
                    tellFailure(member);
                }
                return opcode.isAtomic() ? atomics.tryApply(member, record, target) : move(member, record, target);
            }
        } catch (IllegalStateException arenaClosedMeanwhile) {
            // Its hook is about to withdraw it.
        } catch (InternalError fault) {
            cause = Fault.MEMORY_FAULTS;
        }
        atomics.forget(member);
        fail(member, opcode.fetches, miss != null ? miss : new Failure(cause, operation.offset, operation.bytes));
        return true;
    }

    private void checkWhole(int member, long offset, long bytes) {
        if (attachments.covering(offset, bytes) == null) {
            missing.put(member, new Failure(missingMemory(), offset, bytes));
        }
    }

    private boolean move(int member, Incoming record, Attachment target) {
        Channel channel = context.channelTo(member);
        long at = operation.offset - target.start;
        long block = operation.blockBytes;
        long stride = operation.strideBytes;
        if (operation.hasPayload) {
            target.borrowers.set(member);
        }
        if (operation.opcode.fetches && operation.hasPayload) {
            context.newRecord(member, RecordType.REPLY)
                    .set(Reply.AS_PAYLOAD, true)
                    .begin(0);
            channel.commitWithPayload(target.memory, at, operation.bytes, this);
        } else if (operation.opcode.fetches) {
            long to = context.newRecord(member, RecordType.REPLY).begin((int) operation.bytes);
            Strided.copy(target.memory, at, stride, channel.buffer(), to, block, block, operation.count);
            Buffers.throwIfFaulted(target.memory);
            channel.commit();
        } else if (operation.hasPayload) {
            channel.expectedPayload().expectPayload(target.memory, at, operation.bytes, this);
            awaitsPayload = true;
        } else {
            record.require(operation.dataBytes == operation.bytes, "data of the wrong size");
            Strided.copy(
                    record.buffer(), operation.dataOffset, block, target.memory, at, stride, block, operation.count);
            Buffers.throwIfFaulted(target.memory);
        }
        return true;
    }

    private void lendKey(int member, Incoming record) {
        Attachment target = attachments.covering(record.getLong(KeyWanted.OFFSET), record.getLong(KeyWanted.BYTES));
        if (target != null) {
            target.borrowers.set(member);
            Outgoing key = context.newRecord(member, RecordType.KEY_LENT);
            key.set(KeyLent.START, target.start).set(KeyLent.BYTES, target.bytes);
            long at = key.set(KeyLent.KEY, target.region == null ? 0 : target.region.key())
                    .begin(Long.BYTES);
            Channel channel = context.channelTo(member);
            channel.buffer().set(JAVA_LONG_UNALIGNED, at, target.region == null ? 0 : target.memory.address());
            channel.commit();
        }
        newAnswer(member, RecordType.REPLY).append();
    }

    private int missingMemory() {
        return parts.flavor == Flavor.DYNAMIC && !attachments.isClosing() ? Fault.OUT_OF_BOUNDS : Fault.WITHDRAWN;
    }

    private void fail(int member, boolean isReply, Failure failure) {
        if (isReply) {
            describe(failure, newAnswer(member, RecordType.FAULT).set(Fault.IS_REPLY, true));
        } else if (!untold.containsKey(member)) {
            untold.put(member, failure);
        }
    }

    private Outgoing newAnswer(int member, RecordType type) {
        tellFailure(member);
        return context.newRecord(member, type);
    }

    private void tellFailure(int member) {
        Failure failure = untold.isEmpty() ? null : untold.remove(member);
        if (failure != null) {
            describe(failure, context.newRecord(member, RecordType.FAULT));
        }
    }

    private static void describe(Failure failure, Outgoing fault) {
        fault.set(Fault.CAUSE, failure.cause).set(Fault.OFFSET, failure.offset);
        fault.set(Fault.BYTES, failure.bytes).append();
    }

    private void countApplied(int member) {
        parts.own.control().count(Slot.RECORDS_APPLIED.of(member));
    }
}
