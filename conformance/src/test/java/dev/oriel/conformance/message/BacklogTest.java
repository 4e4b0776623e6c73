package dev.oriel.conformance.message;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** Many messages or receives that wait. A linear search would miss the deadlines here by far. */
class BacklogTest {
    private static final int MANY = Scale.down(Scale.down(100_000));

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport
    void aThousandSmallSendsFromEachRankNeedNoReceive(Communicator world) {
        for (int i = 0; i < 1000; i++) {
            world.send(0, 0, pattern(i, 64));
        }
        world.barrier();
        MemorySegment buffer = zeros(64);
        for (int i = 0; world.rank() == 0 && i < 1000 * world.size(); i++) {
            world.receive(i % world.size(), 0, buffer);
            assertPattern(i / world.size(), buffer);
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = 2)
    void aHundredThousandWaitingMessagesAreReceivedInReverse(Communicator world) {
        MemorySegment values = longs(LongStream.range(0, MANY).toArray());
        if (world.rank() == 0) {
            Request[] sends = new Request[MANY];
            Arrays.setAll(sends, tag -> world.sendAsync(1, tag, values.asSlice(8L * tag, 8)));
            Request.awaitAll(sends);
        } else {
            MemorySegment got = zeros(8L * MANY);
            Request[] receives = new Request[MANY];
            world.probe(0, MANY - 1);
            for (int tag = MANY - 1; tag >= 0; tag--) {
                receives[tag] = world.receiveAsync(tag % 2 == 0 ? 0 : ANY_SOURCE, tag, got.asSlice(8L * tag, 8));
            }
            Request.awaitAll(receives);
            assertSameBytes(values, got, "the messages");
        }
    }

    @OnEveryTransport(ranks = 2)
    void aHundredThousandPostedReceivesAreMatchedInReverse(Communicator world) {
        MemorySegment values = longs(LongStream.range(0, MANY).toArray());
        if (world.rank() == 0) {
            hear(world, 1);
            for (int tag = MANY - 1; tag >= 0; tag--) {
                world.send(1, tag, values.asSlice(8L * tag, 8));
            }
        } else {
            MemorySegment got = zeros(8L * MANY);
            Request[] receives = new Request[MANY];
            Arrays.setAll(
                    receives, tag -> world.receiveAsync(tag % 2 == 0 ? 0 : ANY_SOURCE, tag, got.asSlice(8L * tag, 8)));
            tell(world, 0);
            Request.awaitAll(receives);
            assertSameBytes(values, got, "the messages");
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = {2, 3})
    void aFloodOfUnreceivedMessagesBlocksNeitherWindowsNorCollectives(Communicator world) {
        int count = Scale.down(3000);
        MemorySegment source = pattern(1, 8000);
        try (WindowKind.Opened opened = WindowKind.EXPOSED.open(world, 8)) {
            Request[] sends = new Request[count];
            Arrays.setAll(sends, _ -> world.sendAsync(next(world), 0, source));
            try (var _ = opened.window().lockExclusive(next(world))) {
                assertEquals(0, opened.window().fetchAndOp(next(world), 0, JAVA_LONG, 1, Op.SUM));
            }
            assertEquals(world.size(), world.allReduce(1, Op.SUM));
            assertLongs(opened.local(), 1);
            MemorySegment buffer = zeros(8000);
            for (int i = 0; i < count; i++) {
                world.receive(previous(world), 0, buffer.fill((byte) 0));
                assertSameBytes(source, buffer, i);
            }
            Request.awaitAll(sends);
        }
    }
}
