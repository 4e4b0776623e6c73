package mpi;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/**
 * Says where serialised objects wait: at which rank of the world, and under which tag of {@link World#internal}.
 *
 * <p>The receiver of objects knows how many there may be, but not their size. So their message has one ticket, a long,
 * for each, and is counted, probed and matched like any other.
 */
record Ticket(int sender, int tag) {
    /** By this, a message of other values is not taken for tickets. */
    private static final long MARK = 0x4F42_4A53L << Integer.SIZE;

    static Ticket issue() {
        return new Ticket(World.members().rank(), World.newInternalTag());
    }

    static Optional<Ticket> in(MemorySegment message) {
        long bits = MARK ^ (message.byteSize() < Long.BYTES ? 0 : message.get(JAVA_LONG_UNALIGNED, 0));
        long sender = bits >>> Integer.SIZE;
        return sender < World.members().size() && (int) bits >= 0
                ? Optional.of(new Ticket((int) sender, (int) bits))
                : Optional.empty();
    }

    MemorySegment times(int objects) {
        long[] message = new long[objects];
        Arrays.fill(message, MARK ^ ((long) sender << Integer.SIZE | tag));
        return MemorySegment.ofArray(message);
    }

    MemorySegment redeem() {
        return World.internal()
                .receive(sender, tag, (bytes, _) -> Data.allocate(bytes))
                .data();
    }
}
