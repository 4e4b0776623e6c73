package dev.oriel.window;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.DatatypeMismatchException;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.datatype.CompiledType;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Packing;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Engine;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Checks an operation on a segment and starts it on its target's path. Mapped memory is reached without the lock. Each
 * call returns a request if it was asked for one.
 */
final class Transfers {
    /** Takes the faults of mapped operations, which throw theirs at once. */
    private final Faults unused;

    private final Core core;
    private final Context context;
    private final Engine engine;
    private final Access access;
    private final @Nullable Target[] table;

    Transfers(Core core, Access access) {
        this.core = core;
        this.access = access;
        context = core.context();
        engine = core.engine();
        table = core.targets().table();
        unused = new Faults(context, context.self(), null);
    }

    @Nullable
    Request put(
            int rank,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            boolean async) {
        long bytes = Arguments.requireSource(context, source, sourceType, "put");
        requireMatch(targetType, sourceType, bytes, "put");
        Target target = targetFor(rank, offset, targetType, bytes, "put");
        targetType = Packing.simplified(targetType);
        sourceType = Packing.simplified(sourceType);
        if (target == null || target.mapping != null) {
            if (target != null) {
                target.mover.put(offset, targetType, source, sourceType, bytes, unused);
            }
            return async ? done(rank, bytes) : null;
        }
        engine.lock();
        try {
            Faults faults = faultsFor(target, async);
            target.mover.put(offset, targetType, source, sourceType, bytes, faults);
            return async ? pending(target, bytes, faults, false) : null;
        } finally {
            engine.unlock();
        }
    }

    @Nullable
    Request get(
            int rank,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment destination,
            @Nullable CompiledType destinationType,
            boolean async) {
        long bytes = Arguments.requireDestination(context, destination, destinationType, "get");
        requireMatch(targetType, destinationType, bytes, "get");
        Target target = targetFor(rank, offset, targetType, bytes, "get");
        targetType = Packing.simplified(targetType);
        destinationType = Packing.simplified(destinationType);
        if (target == null || target.mapping != null) {
            if (target != null) {
                target.mover.get(offset, targetType, destination, destinationType, bytes, unused);
            }
            return async ? done(rank, bytes) : null;
        }
        engine.lock();
        try {
            Faults faults = faultsFor(target, async);
            try {
                target.mover.get(
                        offset, targetType, engine.loans().lendIfConfined(destination), destinationType, bytes, faults);
            } finally {
                settleLoan(target, destination);
            }
            return async ? pending(target, bytes, faults, true) : null;
        } finally {
            engine.unlock();
        }
    }

    /** The types, if any, are known to hold this element. */
    @Nullable
    Request accumulate(
            int rank,
            long offset,
            @Nullable CompiledType targetType,
            MemorySegment source,
            @Nullable CompiledType sourceType,
            @Nullable MemorySegment result,
            @Nullable CompiledType resultType,
            Element element,
            Op op,
            boolean async) {
        String call = result == null ? "accumulate" : "getAccumulate";
        long bytes = result == null
                ? Arguments.requireSource(context, source, sourceType, call)
                : Arguments.requireDestination(context, result, resultType, call);
        if (result != null && op != Op.NO_OP) {
            long sourceBytes = Arguments.requireSource(context, source, sourceType, call);
            Arguments.requireEqualSizes(context, "the source", sourceBytes, "the result", bytes, call);
        }
        requireMatch(targetType, null, bytes, call);
        Arguments.requireWholeElements(context, bytes, element.bytes(), call);
        requireAtomic(element, offset, targetType, call);
        Target target = targetFor(rank, offset, targetType, bytes, call);
        targetType = Packing.simplified(targetType);
        sourceType = Packing.simplified(sourceType);
        resultType = Packing.simplified(resultType);
        if (target == null || target.mappedAtomics != null) {
            if (target != null) {
                target.atomics.accumulate(
                        offset, targetType, source, sourceType, result, resultType, bytes, element, op, unused);
            }
            return async ? done(rank, bytes) : null;
        }
        engine.lock();
        try {
            Faults faults = faultsFor(target, async);
            MemorySegment lent = result == null ? null : engine.loans().lendIfConfined(result);
            try {
                target.atomics.accumulate(
                        offset, targetType, source, sourceType, lent, resultType, bytes, element, op, faults);
            } finally {
                settleLoan(target, result);
            }
            return async ? pending(target, bytes, faults, result != null) : null;
        } finally {
            engine.unlock();
        }
    }

    /** Returns false for {@link Communicator#NO_RANK}, and throws for any other rank that is no member. */
    boolean isTarget(int rank, String call) {
        if (rank == Communicator.NO_RANK) {
            context.requireOpen(call);
            return false;
        }
        Arguments.requireMember(context, rank, call);
        return true;
    }

    /** Checks the place and the epoch, and returns the target unless there is nothing to do. */
    @Nullable
    Target targetFor(int rank, long offset, @Nullable CompiledType type, long bytes, String call) {
        if (!isTarget(rank, call)) {
            return null;
        }
        long lowest = type == null ? 0 : type.lowestByte();
        long end = type == null ? bytes : type.endByte();
        long size = core.kind() == Kind.DYNAMIC
                ? Attachments.OFFSET_LIMIT
                : core.parts().descriptorOf(rank).bytes();
        // The first two comparisons keep the sums from wrapping around.
        if (offset < 0 || offset > Long.MAX_VALUE - Math.max(end, 0) || offset + lowest < 0 || offset + end > size) {
            throw outOfBounds(rank, offset, lowest, end, call);
        }
        Target target = table[rank];
        if (target == null || !target.isOpen()) {
            engine.lock();
            try {
                target = access.admit(rank, call);
            } finally {
                engine.unlock();
            }
        }
        target.count(bytes);
        return bytes == 0 ? null : target;
    }

    void requireAtomic(Element element, long offset, @Nullable CompiledType type, String call) {
        if (core.longAtomics()
                && !(element.isLong()
                        && (type == null ? offset % Long.BYTES == 0 : type.isAligned(offset, Long.BYTES)))) {
            throw new IllegalArgumentException(context.cannot(call) + "a window with LONG_ATOMICS takes only longs at"
                    + " multiples of 8, not " + element + " at offset " + offset + ". Create it without that option");
        }
    }

    private IndexOutOfBoundsException outOfBounds(int rank, long offset, long lowest, long end, String call) {
        context.requireOpen(call);
        String place = (end - lowest) + " bytes at offset " + offset + (lowest == 0 ? "" : " + " + lowest);
        return new IndexOutOfBoundsException(context.cannot(call)
                + place
                + (core.kind() == Kind.DYNAMIC
                        ? " cannot be attached at rank " + rank + ". Use an offset that attach() returned there"
                        : " do not fit in rank " + rank + "'s part, which has "
                                + core.parts().descriptorOf(rank).bytes() + " bytes"));
    }

    private void requireMatch(
            @Nullable CompiledType targetType, @Nullable CompiledType localType, long bytes, String call) {
        if (targetType != null) {
            Arguments.requireEqualSizes(context, "the target's type", targetType.byteSize(), "this side", bytes, call);
            if (localType != null && !targetType.hasSameValuesAs(localType)) {
                throw new DatatypeMismatchException(
                        context.cannot(call) + "the two datatypes must hold the same sequence of elements");
            }
        }
    }

    private void settleLoan(Target target, @Nullable MemorySegment destination) {
        if (destination != null && Buffers.isConfined(destination)) {
            requireNonNull(target.outstanding()).settle();
            context.requireAlive(target.member, "fetch");
        }
    }

    private Faults faultsFor(Target target, boolean async) {
        Faults common = requireNonNull(target.outstanding()).faults;
        return async ? new Faults(context, target.member, common) : common;
    }

    private Request pending(Target target, long bytes, Faults faults, boolean fetches) {
        Outstanding outstanding = requireNonNull(target.outstanding());
        outstanding.channel.push();
        Status status = new Status(target.member, Communicator.ANY_TAG, bytes);
        return new TransferRequest(context, status, outstanding, faults, fetches);
    }

    private Request done(int rank, long bytes) {
        Status status = new Status(rank, Communicator.ANY_TAG, rank == Communicator.NO_RANK ? 0 : bytes);
        return new TransferRequest(context, status, null, null, false);
    }
}
