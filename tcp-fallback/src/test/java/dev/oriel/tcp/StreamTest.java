package dev.oriel.tcp;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.oriel.transport.Link;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.ZeroCopyDestination;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;

/** The framing, over a socket that takes and gives arbitrary amounts. */
class StreamTest {
    private static final int GUARD_BYTES = 64;
    private static final int ZERO_COPY_BYTES = 100_003;

    @Property(tries = 100, seed = "1")
    @SuppressWarnings("MustBeClosedChecker") // Closed midway, which is the test.
    void zeroCopyDataWhoseArenaClosesIsMarkedAndTheStreamGoesOn(@ForAll long seed) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Trickle socket = new Trickle(new Random(seed));
            Outbound out = new Outbound(arena, new Views());
            Arena doomed = Arena.ofShared();
            AtomicInteger losses = new AtomicInteger();
            out.tryClaim();
            out.add(8, doomed.allocate(ZERO_COPY_BYTES), 0, ZERO_COPY_BYTES, losses::incrementAndGet);
            out.tryClaim();
            out.add(16, arena.allocate(ZERO_COPY_BYTES).fill((byte) 7), 0, ZERO_COPY_BYTES, losses::incrementAndGet);
            socket.room = socket.random.nextInt(ZERO_COPY_BYTES);
            out.writeTo(socket);
            doomed.close();
            socket.room = Integer.MAX_VALUE;
            while (!out.isEmpty()) {
                out.writeTo(socket);
            }

            Sink sink = read(arena, socket);
            assertEquals(List.of("fragment 8", "damaged", "fragment 16", "intact"), sink.events);
            assertEquals(1, losses.get());
            assertEquals(
                    -1, sink.landed().mismatch(arena.allocate(ZERO_COPY_BYTES).fill((byte) 7)));
        }
    }

    @Property(tries = 100, seed = "1")
    void cancelledSendsAreNotReadAgainAndOnlyNewFramesFollow(@ForAll long seed) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Trickle socket = new Trickle(new Random(seed));
            Outbound out = new Outbound(arena, new Views());
            MemorySegment source = arena.allocate(ZERO_COPY_BYTES);
            for (int fragmentBytes : new int[] {8, 16}) {
                out.tryClaim();
                out.add(fragmentBytes, source, 0, ZERO_COPY_BYTES, () -> fail("an owner was told"));
            }
            out.tryClaim();
            out.add(24, 0);
            socket.room = socket.random.nextInt(ZERO_COPY_BYTES);
            out.writeTo(socket);
            out.cancelZeroCopySends();
            source.fill((byte) 7);
            out.tryClaim();
            out.add(32, 0);
            socket.room = Integer.MAX_VALUE;
            while (!out.isEmpty()) {
                out.writeTo(socket);
            }

            Sink sink = read(arena, socket);
            assertEquals(List.of("fragment 8", "damaged", "fragment 32"), sink.events);
            assertEquals(-1, sink.landed().mismatch(arena.allocate(ZERO_COPY_BYTES)));
        }
    }

    @Tag("slow")
    @Property(tries = 500, seed = "1")
    void damagedFramesEndTheStreamOrStayInBounds(@ForAll long seed) {
        try (Arena arena = Arena.ofConfined()) {
            Random random = new Random(seed);
            Trickle socket = new Trickle(random);
            int[] sizes = {
                8,
                16,
                64,
                64,
                0,
                -8,
                7,
                Link.FRAGMENT_BYTES,
                Link.FRAGMENT_BYTES + 8,
                ZERO_COPY_BYTES,
                Integer.MAX_VALUE
            };
            while (socket.bytes.remaining() >= 8) {
                socket.bytes
                        .putInt(sizes[random.nextInt(sizes.length)])
                        .putInt(random.nextBoolean() ? 0 : sizes[random.nextInt(sizes.length)]);
            }
            Sink sink = read(arena, socket);
            assertEquals(0, sink.guarded.get(JAVA_LONG_UNALIGNED, GUARD_BYTES - 8));
            assertEquals(0, sink.guarded.get(JAVA_LONG_UNALIGNED, GUARD_BYTES + ZERO_COPY_BYTES));
        }
    }

    private static Sink read(Arena arena, Trickle socket) {
        socket.bytes.flip();
        Inbound in = new Inbound(1, arena, new Views());
        Sink sink = new Sink(arena.allocate(2 * GUARD_BYTES + ZERO_COPY_BYTES), new ArrayList<>(), socket.random);
        assertThrows(IOException.class, () -> {
            for (int i = 0; i < 1_000_000; i++) {
                in.readFrom(socket, sink);
            }
        });
        return sink;
    }

    private record Sink(MemorySegment guarded, List<String> events, Random random) implements Receiver {
        MemorySegment landed() {
            return guarded.asSlice(GUARD_BYTES, ZERO_COPY_BYTES);
        }

        @Override
        public int onFragment(int rank, MemorySegment buffer, long offset, int bytes) {
            assertTrue(bytes > 0 && bytes <= Link.FRAGMENT_BYTES && offset + bytes <= buffer.byteSize());
            if (random.nextBoolean()) {
                return 0;
            }
            events.add("fragment " + bytes);
            return bytes;
        }

        @Override
        public void onZeroCopyStart(int rank, long bytes, ZeroCopyDestination destination) {
            if (bytes <= ZERO_COPY_BYTES) {
                destination.set(guarded, GUARD_BYTES);
            }
        }

        @Override
        public void onZeroCopyEnd(int rank, boolean intact) {
            events.add(intact ? "intact" : "damaged");
        }

        @Override
        public void onUnusable(int rank, String cause) {}

        @Override
        public void onLinkLost(int rank, LinkLoss evidence, String cause) {}
    }

    private static final class Trickle implements ByteChannel {
        final ByteBuffer bytes = ByteBuffer.allocate(3 * ZERO_COPY_BYTES).order(ByteOrder.nativeOrder());
        final Random random;
        int room;

        Trickle(Random random) {
            this.random = random;
        }

        @Override
        public int write(ByteBuffer source) {
            int count = move(source, bytes, room);
            room -= count;
            return count;
        }

        @Override
        public int read(ByteBuffer destination) {
            return bytes.hasRemaining() ? move(bytes, destination, destination.remaining()) : -1;
        }

        private int move(ByteBuffer from, ByteBuffer to, int most) {
            int count = Math.min(Math.min(from.remaining(), most), random.nextInt(1 << random.nextInt(18)));
            to.put(from.slice(from.position(), count));
            from.position(from.position() + count);
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
