package dev.oriel.wire;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** The record being written. Its fields start as 0, and {@link #begin}, {@link #append} or {@link #send} ends it. */
public final class Outgoing {
    private final Channel channel;
    long context;
    long head;
    long low;
    long high;

    Outgoing(Channel channel) {
        this.channel = channel;
    }

    Outgoing start(RecordType type, long contextId) {
        context = contextId;
        head = type.code();
        low = 0;
        high = 0;
        return this;
    }

    public Outgoing set(Codec.Field field, long value) {
        assert field.type().code() == (byte) head;
        long bits = (value & -1L >>> -field.bits()) << field.shift();
        switch (field.word()) {
            case 0 -> head |= bits;
            case 1 -> low |= bits;
            default -> high |= bits;
        }
        return this;
    }

    @SuppressWarnings("EnumOrdinal") // All ranks of a job run the same protocol version.
    public Outgoing set(Codec.Field field, Enum<?> constant) {
        return set(field, constant.ordinal());
    }

    public Outgoing set(Codec.Field flag, boolean value) {
        return set(flag, value ? 1 : 0);
    }

    /**
     * Returns the offset in {@link Channel#buffer} for the data. The record counts only after {@link Channel#commit},
     * which must come before any other call that writes or polls; so a copy that throws leaves no trace.
     */
    public long begin(int dataBytes) {
        return channel.begin(this, dataBytes);
    }

    /** Commits the record without data. It is sent with the next push or poll. */
    public void append() {
        begin(0);
        channel.commit();
    }

    /** Commits the record without data, and pushes. */
    public void send() {
        begin(0);
        channel.commitAndPush();
    }

    /** Returns a fragment of this record alone, and writes nothing to the channel. */
    public MemorySegment toFragment(byte[] data) {
        MemorySegment fragment = MemorySegment.ofArray(new long[RecordFormat.sizeOf(data.length) / Long.BYTES]);
        RecordFormat.writeHeader(fragment, 0, this, data.length);
        MemorySegment.copy(data, 0, fragment, JAVA_BYTE, RecordFormat.HEADER_BYTES, data.length);
        return fragment;
    }

    public void send(byte[] data) {
        long at = begin(data.length);
        MemorySegment.copy(data, 0, channel.buffer(), JAVA_BYTE, at, data.length);
        channel.commitAndPush();
    }
}
