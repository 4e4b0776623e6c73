package dev.oriel.conformance.message;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.Communicator.ANY_TAG;
import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DatatypeMismatchException;
import dev.oriel.Message;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.TruncatedMessageException;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.SegmentKind;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** Sending and receiving. */
class MessageTest {
    private static final int LARGE = 300_000;
    private static final Datatype LONG = Datatype.of(JAVA_LONG);

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void messagesOfAnySizeArriveWhicheverSideComesFirst(Communicator world) {
        for (int bytes : new int[] {0, 1, 255, 4096, 16_384, 16_385, Scale.down(2_000_003)}) {
            MemorySegment early = zeros(bytes + 8L);
            Request receive = world.receiveAsync(previous(world), 1, early);
            world.barrier();
            world.send(next(world), 1, pattern(world.rank(), bytes));
            assertEquals(new Status(previous(world), 1, bytes), receive.await());
            assertPattern(previous(world), early.asSlice(0, bytes));
            assertZero(early.asSlice(bytes));

            Request send = world.sendAsync(next(world), Integer.MAX_VALUE, pattern(bytes, bytes));
            world.barrier();
            MemorySegment late = zeros(bytes);
            assertEquals(
                    new Status(previous(world), Integer.MAX_VALUE, bytes),
                    world.receive(ANY_SOURCE, Integer.MAX_VALUE, late));
            assertPattern(bytes, late);
            send.await();
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {1, 2, 3})
    void everyKindOfSegmentSendsAndReceives(Communicator world) {
        for (SegmentKind kind : SegmentKind.values()) {
            for (int bytes : new int[] {24, 70_000}) {
                try (Arena arena = kind.newArena(world)) {
                    MemorySegment destination = kind.allocate(arena, bytes);
                    Request receive = world.receiveAsync(previous(world), 0, destination);
                    MemorySegment source =
                            fill(kind.allocate(arena, bytes), kind.name().hashCode());
                    world.send(next(world), 0, source.asReadOnly());
                    source.fill((byte) 0);
                    receive.await();
                    assertSameBytes(pattern(kind.name().hashCode(), bytes), destination, kind);
                }
            }
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void confinedMemoryIsTouchedOnlyByItsOwner(Communicator world) {
        Request send;
        try (Arena arena = Arena.ofConfined()) {
            send = world.sendAsync(next(world), 0, fill(arena.allocate(LARGE), 1));
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment destination = arena.allocate(LARGE);
            Request receive = world.receiveAsync(previous(world), 0, destination);
            assertThrows(IllegalStateException.class, receive::toFuture);
            eventually(receive::test);
            assertPattern(1, destination);
        }
        send.await();
    }

    @OnEveryTransport(ranks = 2)
    void closingFailsTheFutureOfASendToOneselfThatNothingTook(Communicator world) {
        try (Communicator members = world.duplicate()) {
            if (world.rank() == 0) {
                var sent = members.sendAsync(0, 0, pattern(1, LARGE)).toFuture();
                members.close();
                eventually(sent::isCompletedExceptionally);
            }
            world.barrier();
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aReceiveOfUnknownSizeAllocatesWhatItNeeds(Communicator world) {
        for (int bytes : new int[] {0, 13, LARGE}) {
            Request send = world.sendAsync(next(world), 4, pattern(2, bytes));
            try (Arena arena = Arena.ofConfined()) {
                Message message = world.receive(previous(world), ANY_TAG, arena);
                assertEquals(new Status(previous(world), 4, bytes), message.status());
                assertSameBytes(pattern(2, bytes), message.data(), "the message");
            }
            send.await();
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aMessageThatIsTooLongFillsTheBufferAndLeavesTheNextIntact(Communicator world) {
        for (int[] sizes : new int[][] {{100, 37}, {LARGE, 37}, {LARGE, 99_999}, {24, 0}}) {
            Request send = world.sendAsync(next(world), 0, pattern(1, sizes[0]));
            world.send(next(world), 0, longs(5));
            MemorySegment buffer = zeros(sizes[1] + 8L);
            TruncatedMessageException truncated = assertThrows(
                    TruncatedMessageException.class,
                    () -> world.receive(previous(world), 0, buffer.asSlice(0, sizes[1])));
            assertMentions(truncated, sizes[0], sizes[1]);
            assertPattern(1, buffer.asSlice(0, sizes[1]));
            assertZero(buffer.asSlice(sizes[1]));
            world.receive(previous(world), 0, buffer);
            assertLongs(buffer.asSlice(0, 8), 5);
            send.await();
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aShortMessageFillsTheFirstPlacesButMayNotEndInsideAnElement(Communicator world) {
        Datatype spaced = Datatype.vector(LARGE / 8, 1, 2, LONG);
        MemorySegment buffer = zeros(2L * LARGE);
        for (int bytes : new int[] {12, LARGE - 4}) {
            Request send = world.sendAsync(next(world), 0, zeros(bytes));
            world.send(next(world), 0, longs(1, 9, 2), Datatype.vector(2, 1, 2, LONG));
            assertThrows(DatatypeMismatchException.class, () -> world.receive(previous(world), 0, buffer, spaced));
            assertEquals(16, world.receive(previous(world), 0, buffer, spaced).bytes());
            assertLongs(buffer.asSlice(0, 40), 1, 0, 2, 0, 0);
            send.await();
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3})
    void aLargeMessageIsPackedAndUnpackedByDifferentTypes(Communicator world) {
        int count = Scale.down(60_000);
        MemorySegment source = longs(LongStream.range(0, 2L * count).toArray());
        MemorySegment destination = zeros(24L * count);
        Request.awaitAll(
                world.sendAsync(next(world), 0, source, Datatype.vector(count, 1, 2, LONG)),
                world.receiveAsync(previous(world), 0, destination, Datatype.vector(count, 1, 3, LONG)));
        assertLongs(
                destination,
                LongStream.range(0, 3L * count)
                        .map(i -> i % 3 == 0 ? i / 3 * 2 : 0)
                        .toArray());
    }

    @OnEveryTransport(ranks = {1, 3})
    void noRankAndBadArgumentsSendNothing(Communicator world) {
        MemorySegment buffer = longs(3);
        Status nothing = new Status(NO_RANK, ANY_TAG, 0);
        world.send(NO_RANK, 0, buffer);
        assertTrue(world.sendAsync(NO_RANK, 0, buffer).test());
        assertEquals(nothing, world.receive(NO_RANK, 0, buffer));
        assertEquals(nothing, world.receiveAsync(NO_RANK, 0, buffer).await());
        assertEquals(nothing, world.probe(NO_RANK, 0));
        assertThrows(IndexOutOfBoundsException.class, () -> world.send(world.size(), 0, buffer));
        assertThrows(IndexOutOfBoundsException.class, () -> world.send(ANY_SOURCE, 0, buffer));
        assertThrows(IndexOutOfBoundsException.class, () -> world.receive(-3, 0, buffer));
        assertThrows(IndexOutOfBoundsException.class, () -> world.send(0, 0, buffer, LONG.repeat(2)));
        assertThrows(IndexOutOfBoundsException.class, () -> world.receiveAsync(0, 0, buffer, LONG.repeat(2)));
        assertThrows(IllegalArgumentException.class, () -> world.send(0, ANY_TAG, buffer));
        assertThrows(IllegalArgumentException.class, () -> world.receive(0, -2, buffer));
        assertThrows(IllegalArgumentException.class, () -> world.receive(0, 0, buffer.asReadOnly()));
        world.barrier();
        assertEquals(Optional.empty(), world.tryProbe(ANY_SOURCE, ANY_TAG));
        assertLongs(buffer, 3);
        world.barrier();
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(
            ranks = 2,
            fabrics = {Fabric.SHM, Fabric.RDMA})
    void aLargeMessageBetweenRegisteredMemoryCopiesNothing(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment source = fill(arena.allocate(1 << 20), world.rank());
            MemorySegment destination = arena.allocate(1 << 20);
            long before = world.statistics().bytesCopied();
            Request.awaitAll(world.sendAsync(next(world), 0, source), world.receiveAsync(next(world), 0, destination));
            assertEquals(before, world.statistics().bytesCopied());
            assertPattern(next(world), destination);
        }
    }
}
