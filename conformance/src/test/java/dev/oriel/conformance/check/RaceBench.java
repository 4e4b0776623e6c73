package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * The 103 MPI cases of RMARaceBench that use no OpenMP, retold with Oriel's calls and under their own numbers. The suite,
 * and its verdicts, are by the Chair for High Performance Computing of RWTH Aachen University:
 * https://github.com/RWTH-HPC/RMARaceBench. It runs in a JVM with the checker's agent, and prints each wrong verdict.
 */
final class RaceBench {
    private static final boolean RACY = true;
    private static final boolean CLEAN = false;

    private record Case(String name, boolean racy, int ranks, Consumer<Stage> program) {}

    private final List<Case> cases = new ArrayList<>();

    private RaceBench() {
        addConflictsAtTheOrigin();
        addConflictsAtTheTarget();
        addSynchronisation();
        addAtomics();
        addDetours();
    }

    static void main(String[] fabric) {
        List<Case> cases = new RaceBench().cases;
        int right = 0;
        for (Case each : cases) {
            boolean found = findsARace(Fabric.valueOf(fabric[0]), each);
            if (found == each.racy) {
                right++;
            } else {
                System.out.println((found ? "false alarm: " : "missed: ") + each.name);
            }
        }
        System.out.println(right + " of " + cases.size());
    }

    private static boolean findsARace(Fabric fabric, Case each) {
        try {
            Checked.assertClean(fabric, each.ranks, world -> {
                each.program.accept(new Stage(world));
                world.barrier();
            });
            return false;
        } catch (OrielException e) {
            assertMentions(e, "fails --check", "a race");
            return true;
        }
    }

    private void addConflictsAtTheOrigin() {
        atOrigin("conflict 1", CLEAN, Stage::put, Stage::loadValue);
        atOrigin("conflict 2", RACY, Stage::put, Stage::storeValue);
        atOrigin("conflict 3", CLEAN, Stage::put, s -> s.window.put(1, 4, s.value));
        atOrigin("conflict 4", RACY, Stage::get, Stage::loadValue);
        atOrigin("conflict 5", RACY, Stage::get, Stage::storeValue);
        atOrigin("conflict 6", RACY, Stage::get, Stage::put);
        atOrigin("conflict 7", RACY, Stage::get, Stage::get);
        atOrigin("conflict 8", RACY, Stage::add, Stage::storeValue);
        atOrigin("conflict 9", CLEAN, Stage::add, Stage::loadValue);
        atOrigin("conflict 10", RACY, Stage::getAndAdd, Stage::storeValue);
        atOrigin("conflict 11", RACY, s -> s.fetchAndAdd(s.other, s.value), Stage::loadValue);
        // Oriel's fetchAndOp and compareAndExchange take and return values, so these four fetch into a buffer instead.
        atOrigin("conflict 12", RACY, Stage::getAndAdd, Stage::storeValue);
        atOrigin("conflict 13", RACY, s -> s.fetchAndAdd(s.other, s.value), Stage::loadValue);
        atOrigin("conflict 14", RACY, s -> swap(s, s.value, s.other), Stage::storeValue);
        atOrigin("conflict 15", RACY, s -> swap(s, s.other, s.value), Stage::loadValue);
    }

    private void addConflictsAtTheTarget() {
        atTarget("conflict 16", CLEAN, Stage::get, 1, Stage::load);
        atTarget("conflict 17", CLEAN, Stage::get, 2, Stage::get);
        atTarget("conflict 18", RACY, Stage::get, 1, Stage::store);
        atTarget("conflict 19", RACY, Stage::get, 2, Stage::put);
        atTarget("conflict 20", CLEAN, Stage::get, 2, Stage::readAtomically);
        atTarget("conflict 21", RACY, Stage::get, 2, Stage::add);
        atTarget("conflict 22", RACY, Stage::put, 1, Stage::load);
        atTarget("conflict 23", RACY, Stage::put, 1, Stage::store);
        atTarget("conflict 24", RACY, Stage::put, 2, Stage::put);
        atTarget("conflict 25", RACY, Stage::put, 2, Stage::readAtomically);
        atTarget("conflict 26", RACY, Stage::put, 2, Stage::add);
        atTarget("conflict 27", RACY, Stage::add, 1, Stage::load);
        atTarget("conflict 28", RACY, Stage::add, 1, Stage::store);
        atTarget("conflict 29", CLEAN, Stage::add, 2, Stage::add);
        atTarget("conflict 30", CLEAN, Stage::add, 2, Stage::readAtomically);
        atTarget("conflict 31", CLEAN, Stage::readAtomically, 2, Stage::readAtomically);
        atTarget("conflict 32", CLEAN, Stage::readAtomically, 1, Stage::load);
        atTarget("conflict 33", RACY, Stage::readAtomically, 1, Stage::store);
        atTarget("conflict 34", RACY, Stage::getAndAdd, 1, Stage::store);
        atTarget("conflict 35", CLEAN, Stage::getAndAdd, 2, Stage::getAndAdd);
        atTarget("conflict 36", CLEAN, Stage::fetchAndOp, 2, Stage::fetchAndOp);
        atTarget("conflict 37", RACY, Stage::fetchAndOp, 1, Stage::store);
        atTarget("conflict 38", RACY, Stage::compareAndExchange, 1, Stage::store);
        atTarget("conflict 39", CLEAN, Stage::compareAndExchange, 2, Stage::compareAndExchange);
    }

    private void addSynchronisation() {
        add(
                "sync 1",
                RACY,
                2,
                s -> s.fenced(() -> s.on(0, () -> {
                    s.put();
                    s.storeValue();
                })));
        add("sync 2", CLEAN, 2, s -> {
            s.fenced(() -> s.on(0, s::put));
            s.on(0, s::loadValue);
            s.window.fence();
        });
        add("sync 3", RACY, 2, s -> s.on(0, () -> s.shared(inTurn(s::get, s::loadValue))));
        add("sync 4", CLEAN, 2, s -> s.on(0, inTurn(() -> s.shared(s::get), s::loadValue)));
        add("sync 5", RACY, 2, s -> s.on(0, () -> s.shared(inTurn(s::get, s::loadValue, () -> s.window.flush(1)))));
        add("sync 6", CLEAN, 2, s -> s.on(0, () -> s.shared(inTurn(s::get, () -> s.window.flush(1), s::loadValue))));
        add("sync 7", RACY, 2, s -> s.all(() -> s.on(0, inTurn(s::get, s::loadValue, s.window::flushLocalAll))));
        add("sync 8", CLEAN, 2, s -> s.all(() -> s.on(0, inTurn(s::get, s.window::flushLocalAll, s::loadValue))));
        add(
                "sync 9",
                RACY,
                2,
                s -> s.fenced(() -> s.on(
                        0,
                        () -> inTurn(s::loadValue, s.window.getAsync(1, 0, s.value)::await)
                                .run())));
        add(
                "sync 10",
                CLEAN,
                2,
                s -> s.fenced(() ->
                        s.on(0, inTurn(() -> s.window.getAsync(1, 0, s.value).await(), s::loadValue))));
        add("sync 11", RACY, 2, s -> {
            s.on(0, () -> s.within(s.window.start(1), inTurn(s::get, s::loadValue)));
            s.on(1, () -> s.window.post(0).close());
        });
        add("sync 12", CLEAN, 2, s -> {
            s.on(0, inTurn(() -> s.within(s.window.start(1), s::get), s::loadValue));
            s.on(1, () -> s.window.post(0).close());
        });
        add(
                "sync 13",
                CLEAN,
                2,
                s -> s.all(inTurn(
                        s.world::barrier,
                        () -> s.on(0, inTurn(s::put, s.window::flushAll)),
                        s.world::barrier,
                        () -> s.on(1, s::load))));
        add(
                "sync 14",
                RACY,
                2,
                s -> s.all(inTurn(
                        s.world::barrier, () -> s.on(0, inTurn(s::put, s.window::flushAll)), () -> s.on(1, s::load))));
        add("sync 15", CLEAN, 2, s -> {
            s.all(() -> s.on(0, s::put));
            s.world.barrier();
            s.on(1, s::load);
        });
        add("sync 16", RACY, 2, s -> {
            s.all(() -> s.on(0, s::put));
            s.on(1, s::load);
        });
        add("sync 17", RACY, 2, s -> s.all(inTurn(() -> s.on(0, s::put), () -> s.on(1, s::load))));
        add("sync 18", RACY, 3, s -> s.fenced(inTurn(() -> s.on(0, s::put), () -> s.on(2, s::get))));
        add("sync 19", CLEAN, 3, s -> {
            s.fenced(() -> s.on(0, s::put));
            s.on(2, s::get);
            s.window.fence();
        });
        add("sync 20", RACY, 2, s -> {
            s.on(0, () -> s.shared(inTurn(s::put, s.world::barrier)));
            s.on(1, inTurn(s.world::barrier, s::load));
        });
        add("sync 21", RACY, 2, s -> {
            s.on(0, () -> s.shared(s::put));
            s.on(1, s::load);
        });
        add("sync 22", CLEAN, 2, s -> {
            s.on(0, () -> s.shared(s::put));
            s.world.barrier();
            s.on(1, s::load);
        });
        add(
                "sync 23",
                CLEAN,
                2,
                s -> s.on(
                        0, () -> s.shared(inTurn(s::put, () -> s.window.flush(1), () -> s.window.get(1, 0, s.other)))));
        add("sync 24", RACY, 2, s -> {
            s.on(0, () -> s.shared(inTurn(s::put, () -> s.window.get(1, 0, s.other))));
            s.world.barrier();
            s.on(1, s::load);
        });
        add("sync 25", RACY, 2, s -> s.on(0, () -> s.shared(inTurn(s::put, () -> s.window.flushLocal(1), s::get))));
        add("sync 26", CLEAN, 2, s -> s.on(0, () -> s.shared(inTurn(s::get, () -> s.window.flushLocal(1), s::get))));
        add("sync 27", CLEAN, 2, s -> {
            s.on(0, () -> s.exclusive(s::put));
            s.on(1, () -> s.exclusive(s::load));
        });
        add("sync 28", CLEAN, 3, s -> {
            s.on(0, () -> s.exclusive(s::put));
            s.on(2, () -> s.exclusive(s::get));
        });
        CountDownLatch done = new CountDownLatch(1);
        add("sync 29", RACY, 2, s -> {
            Window second = s.world.allocate(8);
            Runnable lockSecond = () -> second.lockExclusive(1).close();
            // The original sleeps here, so that rank 1 has the lock first.
            s.on(0, inTurn(() -> s.exclusive(s::put), () -> await(done), lockSecond));
            s.on(1, inTurn(lockSecond, done::countDown, s::load));
            second.free();
        });
        add("sync 30", RACY, 2, s -> {
            s.on(0, inTurn(() -> s.shared(s::put), () -> tell(s.world, 1)));
            s.on(1, inTurn(s::load, () -> hear(s.world, 0)));
        });
        add("sync 31", CLEAN, 2, s -> {
            s.on(0, inTurn(() -> s.shared(s::put), () -> tell(s.world, 1)));
            s.on(1, inTurn(() -> hear(s.world, 0), s::load));
        });
        add("sync 32", CLEAN, 3, s -> {
            s.on(0, inTurn(() -> s.shared(s::put), () -> tell(s.world, 2)));
            s.on(2, inTurn(() -> hear(s.world, 0), () -> s.shared(s::put)));
        });
        add("sync 33", RACY, 3, s -> {
            s.on(0, inTurn(() -> s.exclusive(s::put), () -> tell(s.world, 1)));
            s.on(1, inTurn(() -> hear(s.world, 2), s::load, () -> hear(s.world, 0)));
            s.on(2, () -> tell(s.world, 1));
        });
        add("sync 34", CLEAN, 3, s -> {
            putAndGetInStartEpochs(s);
            s.on(
                    1,
                    inTurn(
                            () -> s.window.post(0).close(),
                            () -> s.window.post(2).close()));
        });
        add("sync 35", RACY, 3, s -> {
            putAndGetInStartEpochs(s);
            s.on(1, () -> s.window.post(0, 2).close());
        });
        add("sync 36", RACY, 2, s -> {
            s.on(0, () -> s.exclusive(s::put));
            while (s.world.rank() == 1 && s.load() == 0) {
                s.exclusive(() -> {});
            }
        });
    }

    private void addAtomics() {
        Datatype fourInts = Datatype.of(JAVA_INT).repeat(4);
        Consumer<Stage> byType = s -> s.window.accumulate(1, 0, fourInts, four(JAVA_INT), fourInts, Op.SUM);
        atTarget("atomic 1", CLEAN, sum(JAVA_INT, 0), 2, byType);
        atTarget("atomic 2", RACY, sum(JAVA_SHORT, 0), 2, byType);
        atTarget("atomic 3", RACY, sum(JAVA_INT, 0), 2, sum(JAVA_INT_UNALIGNED, 1));
        atTarget("atomic 4", CLEAN, sum(JAVA_INT, 0), 2, sum(JAVA_INT, 4));
        atTarget("atomic 5", RACY, sum(JAVA_SHORT, 0), 2, sum(JAVA_INT, 0));
        atTarget("atomic 6", RACY, sum(JAVA_FLOAT, 0), 2, sum(JAVA_INT, 0));
        atOrigin("atomic 7", RACY, sum(JAVA_FLOAT, 0), sum(JAVA_INT, 0));
        atTarget("atomic 8", RACY, sum(JAVA_DOUBLE, 0), 2, sum(JAVA_FLOAT, 0));
        atTarget("atomic 9", CLEAN, sum(JAVA_INT, 0), 2, sum(JAVA_INT, 0));
        atOrigin("atomic 10", CLEAN, sum(JAVA_INT, 0), sum(JAVA_INT, 0));
    }

    /** The same accesses by ways that hide them from a static analysis. */
    @SuppressWarnings("restricted")
    private void addDetours() {
        UnaryOperator<MemorySegment> alias = memory -> new AtomicReference<>(memory.asSlice(0)).get();
        UnaryOperator<MemorySegment> returned = memory -> List.of(memory).getFirst();
        UnaryOperator<MemorySegment> byAddress =
                memory -> MemorySegment.ofAddress(memory.address()).reinterpret(memory.byteSize());
        atOrigin("misc 1", CLEAN, s -> nested(9, s::put), Stage::loadValue);
        atOrigin("misc 2", RACY, s -> nested(9, s::get), Stage::loadValue);
        atTarget("misc 9", CLEAN, s -> nested(9, s::get), 1, Stage::load);
        atTarget("misc 10", RACY, s -> nested(9, s::get), 1, Stage::store);
        add(
                "misc 11",
                CLEAN,
                2,
                s -> s.fenced(List.<Runnable>of(s::get, s::load).get(s.world.rank())));
        add(
                "misc 12",
                RACY,
                2,
                s -> s.fenced(List.<Runnable>of(s::get, s::store).get(s.world.rank())));
        int step = 0;
        for (UnaryOperator<MemorySegment> way : List.of(alias, returned, byAddress)) {
            atOrigin(
                    "misc " + (3 + step),
                    CLEAN,
                    Stage::put,
                    s -> way.apply(s.value).get(JAVA_INT, 0));
            atOrigin(
                    "misc " + (4 + step),
                    RACY,
                    Stage::get,
                    s -> way.apply(s.value).get(JAVA_INT, 0));
            atTarget(
                    "misc " + (13 + step),
                    CLEAN,
                    Stage::get,
                    1,
                    s -> way.apply(s.own).get(JAVA_INT, 0));
            atTarget(
                    "misc " + (14 + step),
                    RACY,
                    Stage::get,
                    1,
                    s -> way.apply(s.own).set(JAVA_INT, 0, 42));
            step += 2;
        }
    }

    /** Rank 0 does both, in one fence epoch. */
    private void atOrigin(String name, boolean racy, Consumer<Stage> first, Consumer<Stage> second) {
        add(
                name,
                racy,
                2,
                s -> s.fenced(() -> s.on(0, () -> first.andThen(second).accept(s))));
    }

    /** Rank 0 does the first and another rank the second, in one fence epoch. */
    private void atTarget(String name, boolean racy, Consumer<Stage> first, int rank, Consumer<Stage> second) {
        add(
                name,
                racy,
                rank + 1,
                s -> s.fenced(inTurn(() -> s.on(0, () -> first.accept(s)), () -> s.on(rank, () -> second.accept(s)))));
    }

    private void add(String name, boolean racy, int ranks, Consumer<Stage> program) {
        cases.add(new Case(name, racy, ranks, program));
    }

    private static Runnable inTurn(Runnable... steps) {
        return () -> List.of(steps).forEach(Runnable::run);
    }

    private static void nested(int depth, Runnable action) {
        if (depth == 0) {
            action.run();
        } else {
            nested(depth - 1, action);
        }
    }

    private static void swap(Stage s, MemorySegment operand, MemorySegment result) {
        s.window.getAccumulate(1, 0, operand, result, JAVA_INT, Op.REPLACE);
    }

    private static void putAndGetInStartEpochs(Stage s) {
        s.on(0, () -> s.within(s.window.start(1), s::put));
        s.on(2, () -> s.within(s.window.start(1), s::get));
    }

    private static Consumer<Stage> sum(ValueLayout element, long offset) {
        return s -> s.window.accumulate(1, offset, four(element), element, Op.SUM);
    }

    private static MemorySegment four(ValueLayout element) {
        return Arena.ofAuto().allocate(element, 4);
    }

    private static void await(CountDownLatch latch) {
        assertDoesNotThrow(() -> latch.await());
    }
}
