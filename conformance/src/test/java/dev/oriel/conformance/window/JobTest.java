package dev.oriel.conformance.window;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.Data.assertZero;
import static dev.oriel.conformance.Ranks.everyone;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Starting a job, and what a rank can ask about it. */
class JobTest {
    @Tag(Scale.ESSENTIAL)
    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void routesAreThoseOfTheFabric(Fabric fabric) {
        Set<Integer> ranks = ConcurrentHashMap.newKeySet();
        Job.on(fabric, 4).run(world -> {
            ranks.add(world.rank());
            assertEquals(4, world.size());
            world.connect(everyone(world));
            for (int peer : everyone(world)) {
                Route expected = peer == world.rank() ? Route.SELF : route(fabric, Math.max(peer, world.rank()));
                assertEquals(expected, world.routeTo(peer), "to rank " + peer);
            }
            world.barrier();
        });
        assertEquals(Set.of(0, 1, 2, 3), ranks);
    }

    /** Four mixed ranks lie on the hosts {@code 2,1,1:tcp}, so the higher of two decides. */
    private static Route route(Fabric fabric, int higherRank) {
        return switch (fabric) {
            case SHM -> Route.SHARED_MEMORY;
            case TCP -> Route.TCP;
            case RDMA -> Route.RDMA;
            case MIXED -> List.of(Route.SHARED_MEMORY, Route.RDMA, Route.TCP).get(higherRank - 1);
        };
    }

    @OnEveryTransport(ranks = 3)
    void aRankOutsideTheJobIsRefused(Communicator world) {
        assertThrows(IndexOutOfBoundsException.class, () -> world.routeTo(3));
        assertThrows(IndexOutOfBoundsException.class, () -> world.connect(0, 3));
        assertThrows(IndexOutOfBoundsException.class, () -> world.rankIn(world, 3));
        world.barrier();
    }

    @OnEveryTransport(ranks = {1, 3})
    void aNewArenaGivesZeroedAlignedMemoryToAnyThread(Communicator world) {
        MemorySegment memory;
        try (Arena arena = world.newArena()) {
            memory = arena.allocate(100_000, 4096);
            assertEquals(0, memory.address() % 4096);
            assertEquals(0, arena.allocate(0).byteSize());
            Threads.start(() -> assertZero(memory)).join();
            assertThrows(IllegalArgumentException.class, () -> arena.allocate(-1));
            assertThrows(IllegalArgumentException.class, () -> arena.allocate(8, 3));
            assertThrows(OutOfResourcesException.class, () -> arena.allocate(1L << 50));
        }
        assertFalse(memory.scope().isAlive());
    }

    @Test
    void runLocalFindsTheTransportsAndRunsEveryRank() {
        AtomicLong sums = new AtomicLong();
        Settings settings = Settings.defaults().with("virtual-hosts", "2,1:tcp");
        Oriel.runLocal(3, settings, world -> sums.addAndGet(world.allReduce(world.rank(), Op.SUM)));
        assertEquals(9, sums.get());
    }

    @Test
    void aProcessThatNoLauncherStartedIsAJobOfOne() {
        try (Communicator world = Oriel.join()) {
            assertEquals(0, world.rank());
            assertEquals(1, world.size());
        }
    }

    @Test
    void anImpossibleJobIsRefused() {
        Consumer<Communicator> body = world -> world.barrier();
        assertThrows(IllegalArgumentException.class, () -> Oriel.runLocal(0, body));
        assertThrows(IllegalArgumentException.class, () -> Settings.defaults().with("transport", "pigeon"));
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class,
                        () -> Settings.defaults().with("transprot", "tcp")),
                "transport");
        Settings twoHosts = Settings.defaults().with("virtual-hosts", "1,1");
        assertMentions(
                assertThrows(IllegalArgumentException.class, () -> Oriel.runLocal(3, twoHosts, body)), "virtual");
        assertThrows(OrielException.class, () -> Oriel.runLocal(2, twoHosts.with("transport", "shm"), body));
    }
}
