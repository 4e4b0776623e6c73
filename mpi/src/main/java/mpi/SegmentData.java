package mpi;

import java.lang.foreign.MemorySegment;

/** Items in an array of numbers or an NIO buffer. */
final class SegmentData extends Data {
    /** It starts at the first byte of data. If the data is plain, it also ends at the last. */
    final MemorySegment memory;

    private final boolean isPlain;

    SegmentData(MemorySegment memory, TypeMap type, long count) {
        super(type, count);
        this.memory = memory;
        isPlain = count == 0 || type.isDense(count);
    }

    /** Oriel's type for the items, with the start of {@link #memory} as its base. */
    dev.oriel.Datatype items() {
        return type.items(count);
    }

    @Override
    boolean isPlain() {
        return isPlain;
    }

    @Override
    MemorySegment packed() {
        if (isPlain) {
            return memory;
        }
        MemorySegment packed = allocate(bytes());
        items().pack(memory, packed);
        return packed;
    }

    @Override
    MemorySegment room() {
        if (memory.isReadOnly()) {
            throw Errors.of(MPI.ERR_BUFFER, "the call writes to a buffer that is read-only. Give it another");
        }
        return isPlain ? memory : super.room();
    }

    @Override
    void fill(MemorySegment packed) {
        if (!isPlain) {
            items().unpack(packed, memory);
        } else if (!packed.equals(memory)) {
            memory.copyFrom(packed);
        }
    }

    @Override
    Data snapshot() {
        return isPlain ? new SegmentData(allocate(bytes()).copyFrom(memory), type, count) : this;
    }
}
