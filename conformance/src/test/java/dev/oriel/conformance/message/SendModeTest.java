package dev.oriel.conformance.message;

import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.TruncatedMessageException;
import dev.oriel.conformance.OnEveryTransport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

class SendModeTest {
    @OnEveryTransport(ranks = {1, 2})
    void aSynchronousSendOfAnySizeEndsOnlyAfterItsReceive(Communicator world) {
        for (int bytes : new int[] {0, 8, 100_000}) {
            Request send = world.synchronousSend(next(world), 0, pattern(world.rank(), bytes));
            assertEquals(bytes, world.probe(previous(world), 0).bytes());
            world.barrier();
            assertFalse(send.test());
            world.barrier();
            MemorySegment got = zeros(bytes);
            world.receive(previous(world), 0, got);
            send.await();
            assertPattern(previous(world), got);
        }
    }

    /** The sender learns last of an empty message's arrival, and of one that the receiver's NIC reads. */
    @OnEveryTransport(ranks = {1, 3})
    void aSendThatIsReceivedSucceedsAfterItsCommunicatorHasClosed(Communicator world) {
        try (Arena arena = world.newArena()) {
            MemorySegment source = arena.allocate(400_000).copyFrom(pattern(world.rank(), 400_000));
            for (int round = 0; round < 100; round++) {
                MemorySegment got = zeros(round % 2 * 400_000);
                Request send;
                try (Communicator copy = world.duplicate()) {
                    send = copy.synchronousSend(next(world), 0, source.asSlice(0, got.byteSize()));
                    copy.receive(previous(world), 0, got);
                }
                assertEquals(got.byteSize(), send.await().bytes());
                assertPattern(previous(world), got);
            }
        }
    }

    /** A confined source is copied without the lock. Rank 1 stays, so only the closing can end the send. */
    @OnEveryTransport(ranks = 2)
    void aSendEndsIfItsCommunicatorClosesWhileItsSourceIsCopied(Communicator world) throws Exception {
        try (Communicator copy = world.duplicate()) {
            if (world.rank() == 0) {
                CountDownLatch begins = new CountDownLatch(1);
                FutureTask<Status> send = new FutureTask<>(() -> {
                    try (Arena arena = Arena.ofConfined()) {
                        MemorySegment source = arena.allocate(64 << 20);
                        begins.countDown();
                        return copy.sendAsync(0, 0, source).await();
                    }
                });
                Thread.ofPlatform().daemon().start(send);
                begins.await();
                Thread.sleep(5);
                copy.close();
                Throwable cause = assertThrows(ExecutionException.class, () -> send.get(20, TimeUnit.SECONDS))
                        .getCause();
                assertTrue(
                        cause instanceof IllegalStateException || cause instanceof RankLeftException, cause::toString);
            }
            world.barrier();
        }
    }

    @OnEveryTransport(
            ranks = {1, 2, 3},
            settings = "eager-limit=128KiB")
    void messagesUpToARaisedLimitNeedNoReceiveAndKeepTheirOrder(Communicator world) {
        int[] sizes = {128 << 10, 8, 16 << 10, (16 << 10) + 1, 100_001, 0, 65_536};
        for (boolean isPostedFirst : new boolean[] {false, true}) {
            MemorySegment first = zeros(sizes[0]);
            Request early = isPostedFirst ? world.receiveAsync(previous(world), 0, first) : null;
            world.barrier();
            for (int bytes : sizes) {
                world.send(next(world), 0, pattern(bytes, bytes));
            }
            for (int bytes : sizes) {
                MemorySegment got = bytes == sizes[0] ? first : zeros(bytes);
                Request receive =
                        bytes == sizes[0] && early != null ? early : world.receiveAsync(previous(world), 0, got);
                assertEquals(bytes, receive.await().bytes());
                assertPattern(bytes, got);
            }
        }
    }

    @OnEveryTransport(ranks = 2, settings = "eager-limit=128KiB")
    void aLargeEagerMessageIsCutToItsReceiveAndTheNextIsWhole(Communicator world) {
        for (int room : new int[] {0, 8, 40_000, 99_999}) {
            MemorySegment cut = zeros(room);
            MemorySegment whole = zeros(100_000);
            Request first = world.receiveAsync(previous(world), 0, cut);
            Request second = world.receiveAsync(previous(world), 0, whole);
            world.barrier();
            world.send(next(world), 0, pattern(1, 100_000));
            world.send(next(world), 0, pattern(2, 100_000));
            assertThrows(TruncatedMessageException.class, first::await);
            second.await();
            assertPattern(1, cut);
            assertPattern(2, whole);
        }
    }

    @OnEveryTransport(ranks = 2, settings = "eager-limit=128KiB")
    void aLargeEagerMessageThatBreaksOffFailsItsReceiveOrNeverArrives(Communicator world) throws IOException {
        Path path = Files.createTempFile("oriel", null);
        try (FileChannel file = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE);
                Arena arena = Arena.ofShared()) {
            MemorySegment source = file.map(FileChannel.MapMode.READ_WRITE, 0, 100_000, arena);
            file.truncate(50_000);
            Request posted = world.receiveAsync(previous(world), 0, zeros(100_000));
            world.barrier();
            assertThrows(IllegalStateException.class, () -> world.send(next(world), 0, source));
            assertThrows(OrielException.class, posted::await);
            assertThrows(IllegalStateException.class, () -> world.send(next(world), 0, source));
        }
        world.send(next(world), 0, pattern(1, 70_000));
        world.barrier();
        MemorySegment got = zeros(70_000);
        world.receive(previous(world), 0, got);
        assertPattern(1, got);
    }
}
