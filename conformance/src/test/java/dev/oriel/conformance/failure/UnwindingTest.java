package dev.oriel.conformance.failure;

import static dev.oriel.Communicator.NO_RANK;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Ranks.hear;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.Communicator;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** An exception on one rank, which closes things on its way out, ends the job and is shown first. */
class UnwindingTest {
    private static final String COMPLAINT = "the program's own fault";

    enum Inside {
        FENCE(window -> {
            window.fence();
            return () -> {};
        }),
        LOCK(window -> window.lockExclusive(0)),
        LOCK_ALL(Window::lockAll),
        POST(window -> window.post(0)),
        START(window -> window.start(0)),
        EXCHANGE(window -> window.exchange(0));

        @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
        private final Function<Window, AutoCloseable> opener;

        Inside(Function<Window, AutoCloseable> opener) {
            this.opener = opener;
        }
    }

    /** Rank 1 throws. The others wait for a message that it was to send, so they never do what its epoch awaits. */
    record Throws(String epoch, String kind) implements RankProgram {
        @Override
        public void run(Communicator world) throws Exception {
            Inside inside = Inside.valueOf(epoch);
            try (Communicator members = world.duplicate();
                    WindowKind.Opened opened = WindowKind.valueOf(kind).open(members, 8)) {
                if (world.rank() == 1) {
                    try (var _ = inside.opener.apply(opened.window())) {
                        throw new ArithmeticException(COMPLAINT);
                    }
                }
                if (inside == Inside.FENCE) {
                    opened.window().fence();
                    opened.window().fence();
                }
                hear(world, 1);
            }
        }
    }

    /** The jobs run side by side, because those in an active epoch wait a while before they give up. */
    @Tag("slow")
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void aJobOfThreadsRethrowsIt(Fabric fabric) {
        for (WindowKind kind : WindowKind.values()) {
            inParallel(Thread.ofPlatform().daemon(), Inside.values().length, number -> {
                Throws program = new Throws(Inside.values()[number].name(), kind.name());
                assertThrows(ArithmeticException.class, () -> Job.on(fabric, 3).run(program), program::toString);
            });
        }
    }

    @Tag("slow")
    @Tag(Scale.FULL_SPEED_ONLY)
    @ParameterizedTest
    @EnumSource
    void aJobOfProcessesShowsItFirst(Inside epoch) throws IOException {
        List<Fabric> fabrics = Fabric.selectedForProcesses();
        assumeTrue(!fabrics.isEmpty(), "the simulated NIC does not reach across processes");
        int turn = List.of(Inside.values()).indexOf(epoch);
        Fabric fabric = fabrics.get(turn % fabrics.size());
        WindowKind kind = WindowKind.inTurn(turn / 2);
        try (LaunchedJob job =
                Launch.on(fabric, fabric.suits(2) ? 2 : 3).start(Throws.class, epoch.name(), kind.name())) {
            assertEquals(1, job.awaitExit(), job::output);
            String first = job.awaitLines("Exception", 1).getFirst();
            assertTrue(first.contains(COMPLAINT), job::output);
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void anOrdinaryCloseWaitsAsLongAsItTakes(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 1) {
                Thread.sleep(1500);
            }
            try (var _ = window.exchange(next(world))) {
                window.put(world.rank() == 1 ? 0 : NO_RANK, 0, JAVA_LONG, 1);
            }
            assertLongs(window.local(), 1 - world.rank());
        }
    }

    @Tag("slow")
    @OnEveryTransport(ranks = 2, fabrics = Fabric.TCP)
    void soDoesOneInAProgramsOwnLoopOfCloses(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == 1) {
                Thread.sleep(1500);
            }
            assertNull(closeAll(window.exchange(next(world))));
        }
    }

    private static Exception closeAll(AutoCloseable... resources) {
        Exception first = null;
        for (AutoCloseable resource : resources) {
            try {
                resource.close();
            } catch (Exception e) {
                if (first == null) {
                    first = e;
                } else {
                    first.addSuppressed(e);
                }
            }
        }
        return first;
    }
}
