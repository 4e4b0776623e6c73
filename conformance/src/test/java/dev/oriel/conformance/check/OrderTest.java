package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.tell;
import static dev.oriel.conformance.check.Checked.assertClean;
import static dev.oriel.conformance.check.Checked.finding;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.RankProgram;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What orders operations under lockAll and on arrays, and what does not. */
class OrderTest {
    private static final String FABRICS = "dev.oriel.conformance.Fabric#selected";

    @ParameterizedTest
    @MethodSource(FABRICS)
    void aCounterThatRanksGetAndPutIsARace(Fabric fabric) {
        assertMentions(
                finding(fabric, 3, world -> {
                    try (Window window = world.allocate(8);
                            var _ = window.lockAll()) {
                        window.put(0, 0, JAVA_LONG, window.get(0, 0, JAVA_LONG) + 1);
                        window.flush(0);
                    }
                }),
                "a race on bytes 0 to 7 of rank 0",
                "Nothing orders them");
    }

    @ParameterizedTest
    @MethodSource(FABRICS)
    void aBarrierDoesNotCompleteAPut(Fabric fabric) {
        assertMentions(
                finding(fabric, 3, handOver((world, _) -> world.barrier(), (world, _) -> world.barrier())),
                "a put by rank 0",
                "flush or end the epoch");
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource(FABRICS)
    void aFlushAndAnythingThatRanksWaitForOrderAPut(Fabric fabric) {
        BiConsumer<Communicator, Window> flush = (_, window) -> window.flush(1);
        BiConsumer<Communicator, Window> reduce = (world, _) ->
                world.allReduceAsync(longs(1), longs(1), JAVA_LONG, Op.SUM).await();
        assertClean(fabric, 3, handOver(flush.andThen(reduce), reduce));
        assertClean(fabric, 3, handOver(flush.andThen((world, _) -> tell(world, 2)), (world, _) -> {
            if (world.rank() == 2) {
                world.probe(0, Communicator.ANY_TAG);
            }
        }));
        assertClean(
                fabric,
                3,
                handOver(
                        flush.andThen((_, window) -> window.accumulate(0, 8, JAVA_LONG, 1, Op.SUM))
                                .andThen((_, window) -> window.flush(0)),
                        OrderTest::awaitFlag));
        assertClean(fabric, 3, handOver((_, window) -> window.signal(1, 7), (world, window) -> {
            if (world.rank() == 1) {
                window.awaitSignal(7, 1);
                window.signal(2, 7);
            } else {
                window.awaitSignal(7, 1);
            }
        }));
    }

    @Test
    void aFlagOrdersNothingThatWasNotFlushedBeforeIt() {
        assertMentions(
                finding(
                        Fabric.SHM,
                        3,
                        handOver((_, window) -> window.fetchAndOp(0, 8, JAVA_LONG, 1, Op.SUM), OrderTest::awaitFlag)),
                "a put by rank 0",
                "a get by rank 2");
    }

    @Test
    void aSignalOrdersNothingUntilItIsSeen() {
        assertMentions(
                finding(
                        Fabric.SHM,
                        3,
                        handOver(
                                (world, window) -> {
                                    window.signal(1, 0);
                                    world.barrier();
                                },
                                (world, _) -> world.barrier())),
                "a put by rank 0",
                "a get by rank 2");
    }

    @Test
    void receivesThatAreAwaitedOutOfTurnFollowTheirOwnSends() {
        assertClean(Fabric.SHM, 2, world -> {
            try (Window window = world.allocate(8);
                    var _ = window.lockAll()) {
                if (world.rank() == 0) {
                    world.send(1, 0, longs(1));
                    window.put(0, 0, JAVA_LONG, 1);
                    window.flush(0);
                    world.send(1, 0, longs(2));
                } else {
                    Request first = world.receiveAsync(0, 0, longs(0));
                    world.receive(0, 0, longs(0));
                    assertEquals(1, window.get(0, 0, JAVA_LONG));
                    first.await();
                }
            }
        });
    }

    @Test
    void twoRanksThatPutOnePatchNeedASyncBetweenThem() {
        Function<Boolean, RankProgram> syncing = syncs -> world -> {
            try (GlobalArray array = GlobalArray.of(JAVA_LONG, 4, 4).ghosts(1).create(world)) {
                for (int turn = 0; turn < 2; turn++) {
                    if (world.rank() == turn) {
                        array.put(Box.of(new long[] {0, 1}, new long[] {1, 2}), longs(1, 2));
                    }
                    if (syncs) {
                        array.sync();
                        array.updateGhosts();
                        array.sync();
                    }
                }
            }
        };
        assertClean(Fabric.TCP, 2, syncing.apply(true));
        assertMentions(
                finding(Fabric.TCP, 2, syncing.apply(false)), "in the array created at OrderTest.java", "sync()");
    }

    @Test
    void twoPendingReceivesMayNotShareABuffer() {
        assertMentions(
                finding(Fabric.SHM, 2, world -> {
                    MemorySegment buffer = longs(0);
                    Request.awaitAll(
                            world.receiveAsync(next(world), 0, buffer),
                            world.receiveAsync(next(world), 1, buffer),
                            world.sendAsync(next(world), 0, longs(1)),
                            world.sendAsync(next(world), 1, longs(1)));
                }),
                "8 bytes of a buffer",
                "a receive at OrderTest.java",
                "still writes");
    }

    @Tag("slow")
    @Test
    void aDeadlockNamesTheTagThatIsAwaitedAndTheOneThatIsQueued() {
        assertMentions(
                finding(Fabric.SHM, 2, world -> {
                    world.send(next(world), 1, longs(1));
                    world.receive(next(world), 2, longs(0));
                }),
                "a message with tag 2, while one with tag 1 is queued");
    }

    /** Rank 0 puts to rank 1 and then tells, and rank 2 gets from there once it has heard. */
    private static RankProgram handOver(BiConsumer<Communicator, Window> tell, BiConsumer<Communicator, Window> hear) {
        return world -> {
            try (Window window = world.allocate(16);
                    var _ = window.lockAll()) {
                if (world.rank() == 0) {
                    window.put(1, 0, longs(1, 2));
                    tell.accept(world, window);
                } else {
                    hear.accept(world, window);
                    window.get(world.rank() == 2 ? 1 : Communicator.NO_RANK, 0, JAVA_LONG);
                }
                world.barrier();
            }
        };
    }

    private static void awaitFlag(Communicator world, Window window) {
        while (window.fetchAndOp(0, 8, JAVA_LONG, 0, Op.NO_OP) == 0) {
            Thread.onSpinWait();
        }
    }
}
