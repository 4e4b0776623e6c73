package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Link;
import dev.oriel.transport.Region;
import dev.oriel.transport.TransportProvider;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.agrona.collections.LongArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the transport promises on any NIC. */
@Timeout(120)
abstract class LinkContract {
    Rig rig;
    RdmaLink link;

    abstract TransportProvider provider();

    @BeforeEach
    void connect() {
        rig = new Rig(provider(), 3, Settings.fromEnvironment());
        link = rig.link(0, 1);
    }

    @AfterEach
    void close() {
        if (rig != null) {
            rig.close();
        }
    }

    static MemorySegment noise(long bytes) {
        byte[] data = new byte[(int) bytes];
        new SplittableRandom(bytes).nextBytes(data);
        return MemorySegment.ofArray(data);
    }

    @Test
    void unregisteredMemoryOfAnySizeGoesThereAndBack() {
        for (int bytes : new int[] {1, 8, 220, 221, 32_768, 32_769, 3_000_001}) {
            Rig.Exposed target = rig.expose(1, bytes);
            rig.write(link, noise(bytes), target.address(), target.rkey());
            rig.flush(link);
            assertEquals(-1, target.memory().mismatch(noise(bytes)));

            MemorySegment back = MemorySegment.ofArray(new byte[bytes]);
            rig.read(link, back, target.address(), target.rkey());
            assertEquals(-1, back.mismatch(noise(bytes)));
        }
        assertTrue(rig.end(0).copiedBytes > 6_000_000);
    }

    @Test
    void registeredMemoryMovesWithoutACopyOrTheTargetAndPastTheMessageLimit() {
        int bytes = 9 << 20;
        Rig.Exposed local = rig.expose(0, bytes);
        Rig.Exposed target = rig.expose(1, bytes);
        rig.end(1).isStopped = true;
        local.memory().copyFrom(noise(bytes));
        rig.write(link, local.memory(), target.address(), target.rkey());
        assertFalse(local.region().isIdle());
        rig.until(local.region()::isIdle);

        rig.read(link, local.memory().fill((byte) 0), target.address(), target.rkey());
        assertEquals(-1, local.memory().mismatch(noise(bytes)));
        assertEquals(0, rig.end(0).copiedBytes);
    }

    @Test
    void manyMoreSmallWritesThanTheQueueHoldsAllArrive() {
        Rig.Exposed target = rig.expose(1, 8_000);
        MemorySegment values = noise(8_000);
        for (long at = 0; at < 8_000; at += 8) {
            rig.write(link, values.asSlice(at, 8), target.address() + at, target.rkey());
        }
        rig.flush(link);
        assertEquals(-1, target.memory().mismatch(values));
    }

    @Test
    void aSmallWriteIsOneRequestAndAFlushAtMostOneMore() {
        Rig.Exposed target = rig.expose(1, 8);
        long before = link.posted();
        rig.write(link, noise(8), target.address(), target.rkey());
        assertEquals(before + 1, link.posted());
        assertTrue(link.busyUntil() <= before);
        rig.flush(link);
        rig.flush(link);
        assertEquals(before + 2, link.posted());
    }

    @ParameterizedTest
    @CsvSource({"true,24,24", "true,40,24", "true,40,56", "true,-40,-56", "false,40,24", "false,-40,56"})
    void blocksGoThereAndBack(boolean registered, int localStride, int remoteStride) {
        int count = 1_500;
        int bytes = count * 56;
        Rig.Exposed target = rig.expose(1, bytes);
        MemorySegment local = registered ? rig.expose(0, bytes).memory().copyFrom(noise(bytes)) : noise(bytes);
        long localStart = localStride < 0 ? bytes - 24 : 0;
        long remoteStart = remoteStride < 0 ? bytes - 24 : 0;
        MemorySegment expectedRemote = MemorySegment.ofArray(new byte[bytes]);
        MemorySegment expectedLocal = MemorySegment.ofArray(new byte[bytes]);
        for (long i = 0; i < count; i++) {
            long at = localStart + i * localStride;
            MemorySegment.copy(local, at, expectedRemote, remoteStart + i * remoteStride, 24);
            MemorySegment.copy(local, at, expectedLocal, at, 24);
        }
        Blocks blocks = new Blocks();
        blocks.blockBytes = 24;
        blocks.localStrideBytes = localStride;
        blocks.remoteStrideBytes = remoteStride;
        Consumer<LongSupplier> moveAll = step -> {
            blocks.count = count;
            rig.until(() -> {
                blocks.localOffset = localStart + (count - blocks.count) * localStride;
                blocks.remoteAddress = target.address() + remoteStart + (count - blocks.count) * remoteStride;
                blocks.count -= step.getAsLong();
                return blocks.count == 0;
            });
            rig.flush(link);
        };

        moveAll.accept(() -> link.tryWrite(local, blocks, target.rkey()));
        assertEquals(-1, target.memory().mismatch(expectedRemote));
        local.fill((byte) 0);
        moveAll.accept(() -> link.tryRead(local, blocks, target.rkey(), Rig.NO_OWNER));
        assertEquals(-1, local.mismatch(expectedLocal));
        assertEquals(registered ? 0 : 2L * count * 24, rig.end(0).copiedBytes);
    }

    @Test
    void atomicsFromAPeerAndFromTheOwnerShareAWord() {
        assertTrue(rig.end(0).transport.hasAtomics());
        Rig.Exposed word = rig.expose(1, 8);
        List<RdmaLink> links = List.of(link, rig.link(1, 1));
        long[] olds = new long[400];
        for (int i = 0; i < olds.length; i++) {
            RdmaLink through = links.get(i % 2);
            MemorySegment old = MemorySegment.ofArray(olds).asSlice(i * 8L);
            rig.until(() -> through.tryFetchAdd(word.address(), word.rkey(), 1, old));
        }
        links.forEach(rig::flush);
        Arrays.sort(olds);
        assertArrayEquals(LongStream.range(0, 400).toArray(), olds);

        for (long expected : new long[] {7, 400}) {
            rig.until(
                    () -> link.tryCompareSwap(word.address(), word.rkey(), expected, -1, MemorySegment.ofArray(olds)));
            rig.flush(link);
            assertEquals(400, olds[0]);
        }
        assertEquals(-1, word.memory().get(JAVA_LONG, 0));
    }

    @Test
    void flushedWritesAndAtomicsAreInTheTargetsMemory() {
        Rig.Exposed local = rig.expose(0, 1_024);
        Rig.Exposed target = rig.expose(1, 1_024);
        MemorySegment heap = MemorySegment.ofArray(new long[128]);
        List<Runnable> ways = List.of(
                () -> rig.write(link, heap.asSlice(0, 8), target.address(), target.rkey()),
                () -> rig.write(link, heap, target.address(), target.rkey()),
                () -> rig.write(link, local.memory(), target.address(), target.rkey()),
                () -> rig.until(() -> link.tryFetchAdd(target.address(), target.rkey(), 1, heap)));
        for (int round = 1; round <= 40; round++) {
            heap.set(JAVA_LONG, 0, round);
            local.memory().set(JAVA_LONG, 0, round);
            ways.get(round % ways.size()).run();
            rig.flush(link);
            assertEquals(round, target.memory().get(JAVA_LONG, 0));
        }
    }

    /** A lock rests on this: its claim must be in place before it looks for other holders. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReadSeesTheAtomicBeforeIt(boolean registered) {
        Rig.Exposed word = rig.expose(1, 8);
        MemorySegment seen = registered ? rig.expose(0, 8).memory() : MemorySegment.ofArray(new long[1]);
        MemorySegment old = MemorySegment.ofArray(new long[1]);
        for (int round = 1; round <= 100; round++) {
            rig.until(() -> link.tryFetchAdd(word.address(), word.rkey(), 1, old));
            rig.read(link, seen, word.address(), word.rkey());
            assertEquals(round, seen.get(JAVA_LONG, 0));
        }
    }

    @Test
    void aChainOfReadsSeesTheAtomicBeforeIt() {
        Rig.Exposed words = rig.expose(1, 24);
        MemorySegment seen = rig.expose(0, 16).memory();
        MemorySegment old = MemorySegment.ofArray(new long[1]);
        Blocks blocks = new Blocks();
        blocks.count = 2;
        blocks.blockBytes = 8;
        blocks.localStrideBytes = 8;
        blocks.remoteAddress = words.address();
        blocks.remoteStrideBytes = 16;
        for (int round = 1; round <= 100; round++) {
            rig.until(() -> link.tryFetchAdd(words.address(), words.rkey(), 1, old));
            rig.until(() -> link.tryRead(seen, blocks, words.rkey(), Rig.NO_OWNER) > 0);
            rig.flush(link);
            assertEquals(round, seen.get(JAVA_LONG, 0));
        }
    }

    @Test
    void anAtomicThatFetchesPassesNoReadOrAddition() {
        Rig.Exposed word = rig.expose(1, 8);
        MemorySegment seen = MemorySegment.ofArray(new long[1]);
        MemorySegment old = MemorySegment.ofArray(new long[1]);
        for (long round = 0; round < 100; round++) {
            rig.until(() -> link.tryAdd(word.address(), word.rkey(), 1));
            rig.until(() -> link.tryFetchAdd(word.address(), word.rkey(), 1, old));
            rig.until(() -> link.tryRead(seen, 0, 8, word.address(), word.rkey(), Rig.NO_OWNER) > 0);
            rig.until(() -> link.tryFetchAdd(word.address(), word.rkey(), 1, MemorySegment.ofArray(new long[1])));
            rig.flush(link);
            assertEquals(3 * round + 1, old.get(JAVA_LONG, 0));
            assertEquals(3 * round + 2, seen.get(JAVA_LONG, 0));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriteBehindAFencePassesNoWriteOrRead(boolean withFragment) {
        Rig.Exposed word = rig.expose(1, 8);
        MemorySegment seen = MemorySegment.ofArray(new long[1]);
        for (long round = 1; round <= 100; round++) {
            long first = 3 * round;
            rig.write(link, MemorySegment.ofArray(new long[] {first}), word.address(), word.rkey());
            link.fence();
            if (withFragment) {
                rig.until(() -> Rig.trySend(link, first, 1));
            }
            rig.write(link, MemorySegment.ofArray(new long[] {first + 1}), word.address(), word.rkey());
            rig.until(() -> link.tryRead(seen, 0, 8, word.address(), word.rkey(), Rig.NO_OWNER) > 0);
            link.fence();
            rig.write(link, MemorySegment.ofArray(new long[] {first + 2}), word.address(), word.rkey());
            rig.flush(link);
            assertEquals(first + 1, seen.get(JAVA_LONG, 0));
            assertEquals(first + 2, word.memory().get(JAVA_LONG, 0));
        }
    }

    @Test
    void aWriteIsInMemoryOnceALaterAtomicHasAnswered() {
        Rig.Exposed target = rig.expose(1, 16);
        MemorySegment old = MemorySegment.ofArray(new long[1]);
        for (long round = 1; round <= 50; round++) {
            rig.write(link, MemorySegment.ofArray(new long[] {round}), target.address(), target.rkey());
            rig.until(() -> link.tryFetchAdd(target.address() + 8, target.rkey(), 1, old));
            rig.until(() -> link.completed() == link.posted());
            assertEquals(round, target.memory().get(JAVA_LONG, 0));
        }
    }

    @Test
    void aRegisteredSourceMayChangeOnceTheLinkIsDoneWithIt() {
        Rig.Exposed local = rig.expose(0, 1_024);
        Rig.Exposed target = rig.expose(1, 1_024);
        for (byte round = 1; round <= 20; round++) {
            rig.write(link, local.memory().fill(round), target.address(), target.rkey());
            rig.until(() -> link.completed() >= link.busyUntil());
            local.memory().fill((byte) 0);
            rig.flush(link);
            assertEquals(round, target.memory().get(JAVA_BYTE, 0));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriteOrAnAnsweredAtomicIsVisibleToTheHandlerOfALaterFragment(boolean atomic) {
        Rig.Exposed target = rig.expose(1, 8);
        List<Long> seen = new ArrayList<>();
        rig.end(1).appetite = _ -> {
            seen.add(target.memory().get(JAVA_LONG, 0));
            return 8;
        };
        for (long round = 1; round <= 50; round++) {
            MemorySegment word = MemorySegment.ofArray(new long[] {round});
            if (atomic) {
                rig.until(() -> link.tryFetchAdd(target.address(), target.rkey(), 1, word));
                rig.until(() -> link.completed() == link.posted());
            } else {
                rig.write(link, word, target.address(), target.rkey());
            }
            rig.until(() -> Rig.trySend(link, 0, 1));
            long count = round;
            rig.until(() -> seen.size() == count);
        }
        assertEquals(LongStream.rangeClosed(1, 50).boxed().toList(), seen);
    }

    @Test
    void aClaimedFragmentLeavesThoughWritesHaveFilledTheQueue() {
        Rig.Exposed target = rig.expose(1, 8);
        long at = link.tryClaim();
        link.buffer().set(JAVA_LONG, at, 7);
        while (link.tryWrite(noise(8), 0, 8, target.address(), target.rkey()) > 0) {
            assertTrue(link.posted() - link.completed() <= SendQueue.DEPTH);
        }
        link.send(Long.BYTES);
        rig.until(() -> !rig.end(1).wordsFrom(0).isEmpty());
        assertEquals(List.of(7L), rig.end(1).wordsFrom(0));
        assertEquals(-1, target.memory().mismatch(noise(8)));
    }

    @Test
    void fragmentsArriveInOrderWhenTakenBitByBit() {
        SplittableRandom random = new SplittableRandom(1);
        rig.end(1).appetite = _ -> random.nextInt(3) * 4_096;
        LongArrayList sent = new LongArrayList();
        for (long i = 0; i < 300; i++) {
            long value = i;
            int words = i % 10 == 0 ? Link.FRAGMENT_BYTES / 8 : 1 + random.nextInt(60);
            rig.until(() -> Rig.trySend(link, value, words));
            IntStream.range(0, words).forEach(_ -> sent.addLong(value));
        }
        rig.until(() -> rig.end(1).wordsFrom(0).size() == sent.size());
        assertEquals(sent, rig.end(1).wordsFrom(0));
    }

    @Test
    void aRefusedSenderWaitsAndHoldsUpNeitherOthersNorItsOwnWrites() {
        rig.end(1).appetite = from -> from == 0 ? 0 : Link.FRAGMENT_BYTES;
        for (int i = 0; i < FragmentFlow.CREDITS; i++) {
            rig.until(() -> Rig.trySend(link, 5, 1));
        }
        RdmaLink other = rig.link(2, 1);
        for (int i = 0; i < 300; i++) {
            rig.until(() -> Rig.trySend(other, 6, 1));
        }
        Rig.Exposed target = rig.expose(1, 8);
        rig.write(link, noise(8), target.address(), target.rkey());
        rig.flush(link);
        assertEquals(Link.FULL, link.tryClaim());
        assertFalse(rig.end(1).transport.arm());

        rig.end(1).appetite = _ -> Link.FRAGMENT_BYTES;
        rig.until(() -> Rig.trySend(link, 5, 1));
        rig.until(() -> rig.end(1).wordsFrom(0).size() == FragmentFlow.CREDITS + 1);
    }

    @Test
    void aFragmentOrAWakeEndsASleep() throws Exception {
        DirectTransport sleeper = rig.end(1).transport;
        for (Runnable rouse : List.<Runnable>of(sleeper::wake, () -> rig.until(() -> Rig.trySend(link, 1, 1)))) {
            rig.end(1).isStopped = false;
            rig.until(sleeper::arm);
            rig.end(1).isStopped = true;
            Thread thread = Thread.ofPlatform().daemon().start(() -> sleeper.await(TimeUnit.HOURS.toNanos(1)));
            rouse.run();
            rig.until(() -> !thread.isAlive());
            rig.end(1).isStopped = false;
            sleeper.await(1_000_000);
        }
        rig.until(() -> rig.end(1).wordsFrom(0).size() == 1);
    }

    @Test
    void aDestinationClosedUnderAReadIsReportedAndTheLinkGoesOn() {
        Rig.Exposed target = rig.expose(1, 4_096);
        AtomicInteger lost = new AtomicInteger();
        try (Arena brief = Arena.ofShared()) {
            link.tryRead(brief.allocate(4_096), 0, 4_096, target.address(), target.rkey(), lost::incrementAndGet);
        }
        rig.flush(link);
        assertEquals(1, lost.get());
        assertTrue(link.isConnected());
    }

    @Test
    void aClosedSourceThrowsAndLeavesNoTrace() {
        Rig.Exposed target = rig.expose(1, 40_000);
        MemorySegment closed;
        try (Arena brief = Arena.ofConfined()) {
            closed = brief.allocate(40_000);
        }
        long before = link.posted();
        for (int i = 0; i < 100; i++) {
            assertThrows(
                    IllegalStateException.class,
                    () -> link.tryWrite(closed, 0, 40_000, target.address(), target.rkey()));
        }
        assertEquals(before, link.posted());
        assertNotEquals(Link.FULL, link.tryClaim());
    }

    @Test
    void aClosedLinkLetsGoOfItsMemoryAndIsNotReported() {
        Rig.Exposed local = rig.expose(0, 1 << 20);
        Rig.Exposed target = rig.expose(1, 1 << 20);
        rig.write(link, local.memory(), target.address(), target.rkey());
        link.close();
        local.region().retire();
        rig.until(() -> {
            rig.end(0).transport.tick();
            return local.region().isIdle();
        });
        assertEquals(Link.FULL, link.tryClaim());
        assertEquals(List.of(), rig.end(0).reports);
    }

    @Test
    void aPeerThatGoesAwayIsReportedAfterWhatItSent() {
        RdmaLink back = rig.link(1, 0);
        Rig.Exposed target = rig.expose(1, 8);
        rig.end(0).isStopped = true;
        rig.until(() -> Rig.trySend(back, 9, 1));
        rig.until(back::isDrained);
        back.close();
        rig.end(0).isStopped = false;
        rig.write(link, noise(8), target.address(), target.rkey());
        rig.until(() -> !rig.end(0).reports.isEmpty());
        assertEquals(List.of(9L), rig.end(0).wordsFrom(1));
        assertTrue(rig.end(0).reports.getFirst().matches("lost 1: .*host0.*host1.*"), rig.end(0)::toString);
        assertFalse(link.isConnected());
    }

    @Test
    void regionsAreFoundThoughTheyOverlapUntilTheyRetire() {
        DirectTransport transport = rig.end(0).transport;
        Rig.Exposed whole = rig.expose(0, 1_000);
        Region part = transport.register(whole.memory().asSlice(100, 100), true);
        assertSame(whole.region(), transport.hold(whole.memory(), 150, 850));
        whole.region().retire();
        assertSame(part, transport.hold(whole.memory(), 100, 100));
        assertNull(transport.hold(whole.memory(), 100, 101));
        assertNull(transport.hold(whole.memory(), 99, 2));
        assertFalse(whole.region().isIdle());
        whole.region().release();
        assertTrue(whole.region().isIdle());
    }

    @Test
    void otherThreadsRegisterAndDeregisterDuringTrafficAndClosing() throws Exception {
        Rig.Exposed local = rig.expose(0, 4_096);
        Rig.Exposed target = rig.expose(1, 4_096);
        DirectTransport transport = rig.end(0).transport;
        AtomicInteger registered = new AtomicInteger();
        Callable<Void> churn = () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment memory = arena.allocate(4_096);
                for (Region region; (region = transport.register(memory, true)) != null; region.close()) {
                    assertSame(region, transport.hold(memory, 0, 4_096));
                    registered.incrementAndGet();
                }
            }
            return null;
        };
        try (ExecutorService threads = Executors.newFixedThreadPool(2)) {
            List<Future<Void>> churners = List.of(threads.submit(churn), threads.submit(churn));
            try {
                while (registered.get() < 200 && churners.stream().noneMatch(Future::isDone)) {
                    rig.write(link, local.memory(), target.address(), target.rkey());
                }
                rig.flush(link);
            } finally {
                transport.close();
            }
            for (Future<Void> churner : churners) {
                churner.get();
            }
        }
        assertEquals(0, rig.end(0).copiedBytes);
    }
}
