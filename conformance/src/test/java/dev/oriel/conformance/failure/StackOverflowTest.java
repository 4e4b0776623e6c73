package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.others;
import static dev.oriel.conformance.Ranks.tell;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.RankFailedException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import dev.oriel.rdma.SimulatedFabric;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The stack overflows at each depth of a call in turn. The rank goes on or leaves with its own error; its peer lives,
 * and sees nothing damaged or doubled. With {@code conformance.sweep=all}, every depth gets a process too.
 */
@Tag(Scale.FULL_SPEED_ONLY)
@Tag("slow")
class StackOverflowTest {
    private static final boolean EVERY_DEPTH = "all".equals(System.getProperty("conformance.sweep"));
    private static final int BYTES = 256;
    private static final int VICTIMS = 5;
    private static final String FITTED = "had room";
    private static final String WENT_ON = "overflowed and went on";
    private static final String LEFT = "overflowed and left";

    enum Call {
        PUT,
        SEND,
        POLL
    }

    static Stream<Arguments> calls() {
        return Fabric.selected().stream()
                .filter(fabric -> fabric != Fabric.MIXED)
                .flatMap(fabric -> Stream.of(Call.values()).map(call -> Arguments.of(fabric, call)));
    }

    static Stream<Arguments> callsOfProcesses() {
        return calls().filter(arguments ->
                Fabric.selectedForProcesses().contains(arguments.get()[0]));
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("calls")
    void amongThreads(Fabric fabric, Call call) {
        List<String> outcomes = new CopyOnWriteArrayList<>();
        for (int room = 0; outcomes.stream().filter(FITTED::equals).count() < VICTIMS; room += VICTIMS) {
            Job.on(fabric, 1 + VICTIMS).run(new Overflows(call, room, 1, outcomes::add));
        }
        assertTrue(outcomes.contains(WENT_ON), outcomes::toString);
    }

    @ParameterizedTest(allowZeroInvocations = true)
    @MethodSource("callsOfProcesses")
    void amongProcesses(Fabric fabric, Call call) throws IOException {
        int stride = EVERY_DEPTH ? 1 : 6;
        String output;
        int room = 0;
        do {
            output = Launch.on(fabric, 1 + VICTIMS)
                    .options("--survive")
                    .run(OverflowsInAProcess.class, call.name(), "" + room, "" + stride);
            assertEquals(
                    VICTIMS,
                    output.lines().filter(line -> line.contains("victim ")).count(),
                    output);
            assertTrue(output.contains("the peer is well"), output);
            room += VICTIMS;
        } while (EVERY_DEPTH && output.contains("overflowed"));
    }

    record OverflowsInAProcess(String call, String firstRoom, String stride) implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            Consumer<String> report = outcome -> System.out.println("victim " + outcome);
            new Overflows(Call.valueOf(call), Integer.parseInt(firstRoom), Integer.parseInt(stride), report).run(world);
            System.out.println(world.rank() == 0 ? "the peer is well" : "");
        }
    }

    /** Each rank but the first makes the call once in comfort, and once with little room. */
    record Overflows(Call call, int firstRoom, int stride, Consumer<String> report) implements RankProgram {
        @Override
        public void run(Communicator world) throws InterruptedException {
            Window window = world.allocate((BYTES + 8L) * world.size());
            window.lockAll();
            // A barrier would fail on the slow once the first victim has left.
            if (world.rank() == 0) {
                IntStream.of(others(world)).forEach(victim -> hear(world, victim));
                IntStream.of(others(world)).forEach(victim -> tell(world, victim));
                Threads.inParallel(Thread.ofPlatform(), VICTIMS, victim -> serve(world, window, victim + 1));
                return;
            }
            tell(world, 0);
            hear(world, 0);
            try {
                attempt(world, window, new Descent(Descent.AMPLE));
                boolean overflowed = attempt(world, window, new Descent(firstRoom + (world.rank() - 1) * stride));
                window.flush(0);
                world.send(0, 1, MemorySegment.ofArray(new long[] {overflowed ? 1 : 2}));
                hear(world, 0);
                report.accept(overflowed ? WENT_ON : FITTED);
            } catch (RankFailedException e) {
                assertEquals(world.rank(), e.rank());
                assertMentions(e, "StackOverflowError");
                report.accept(LEFT);
            }
        }

        private boolean attempt(Communicator world, Window window, Descent descent) {
            MemorySegment data = pattern(world.rank(), BYTES);
            long offset = (BYTES + 8L) * world.rank();
            Runnable action = switch (call) {
                case PUT ->
                    () -> {
                        window.put(0, offset, data);
                        window.accumulate(0, offset + BYTES, JAVA_LONG, 1, Op.SUM);
                        window.flush(0);
                    };
                case SEND -> () -> world.send(0, 0, data);
                case POLL ->
                    () -> {
                        while (world.tryProbe(0, 0).isEmpty()) {
                            Thread.yield();
                        }
                    };
            };
            Threads.Running deep = descent.start(action);
            if (call == Call.POLL) {
                eventually(() -> descent.arrived);
                tell(world, 0);
            }
            deep.join();
            if (call == Call.POLL) {
                world.receive(0, 0, data.fill((byte) 0));
                assertPattern(0, data);
            }
            return descent.overflowed;
        }

        private void serve(Communicator world, Window window, int victim) {
            long offset = (BYTES + 8L) * victim;
            MemorySegment confirmed = zeros(8);
            try {
                for (int attempt = 0; attempt < 2 && call == Call.POLL; attempt++) {
                    hear(world, victim);
                    world.send(victim, 0, pattern(0, BYTES));
                }
                world.receive(victim, 1, confirmed);
                tell(world, victim);
            } catch (RankFailedException e) {
                assertEquals(victim, e.rank());
            }
            long arrived = window.local().get(JAVA_LONG, offset + BYTES);
            if (arrived > 0) {
                assertPattern(victim, window.local().asSlice(offset, BYTES));
            }
            while (call == Call.SEND && takeMessage(world, victim)) {
                arrived++;
            }
            long least = call == Call.POLL ? 0 : confirmed.get(JAVA_LONG, 0);
            assertTrue(least <= arrived && arrived <= 2, arrived + " arrived of " + least + " confirmed");
        }

        private static boolean takeMessage(Communicator world, int victim) {
            try {
                if (world.tryProbe(victim, 0).isEmpty()) {
                    return false;
                }
            } catch (OrielException goneWithNoMessageLeft) {
                return false;
            }
            MemorySegment message = zeros(BYTES);
            world.receive(victim, 0, message);
            assertPattern(victim, message);
            return true;
        }
    }

    /** Recurses to the end of a thread's stack, comes back so many frames, and runs an action there. */
    private static final class Descent {
        static final int AMPLE = -1;

        private final int room;
        private Runnable action;
        volatile boolean arrived;
        volatile boolean overflowed;

        Descent(int room) {
            this.room = room;
        }

        Threads.Running start(Runnable atDepth) {
            action = atDepth;
            return Threads.start(
                    Thread.ofPlatform()
                            .name(SimulatedFabric.SHORT_OF_STACK)
                            .daemon()
                            .stackSize(256 << 10),
                    () -> {
                        if (room == AMPLE) {
                            arrived = true;
                            action.run();
                        } else {
                            descend();
                        }
                    });
        }

        @SuppressWarnings("InfiniteRecursion") // Until the stack overflows.
        private int descend() {
            int below;
            try {
                below = descend();
            } catch (StackOverflowError end) {
                if (arrived) {
                    throw end;
                }
                return 0;
            }
            if (below == room) {
                arrived = true;
                try {
                    action.run();
                } catch (StackOverflowError e) {
                    overflowed = true;
                }
            }
            return below + 1;
        }
    }
}
