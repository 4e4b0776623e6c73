package dev.oriel.conformance.window;

import static dev.oriel.Assertion.NO_PRECEDE;
import static dev.oriel.Assertion.NO_SUCCEED;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Threads.dawdle;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Window;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FenceTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void aLaterEpochNeverLandsBeforeAnEarlierOne(Communicator world) {
        int bytes = 40_000;
        try (Window window = world.allocate(bytes)) {
            window.fence();
            for (int round = 0; round < Scale.down(20); round++) {
                // Each target gets a large write from one origin, then a small one from another.
                window.put(next(world), 0, pattern(round, bytes));
                window.fence();
                window.put(previous(world), bytes - 8, JAVA_LONG, round);
                window.fence();
                assertEquals(round, window.get((world.rank() + 2) % world.size(), bytes - 8, JAVA_LONG));
                assertPattern(round, window.local().asSlice(0, bytes - 8));
                window.fence();
            }
        }
    }

    @OnEveryTransport(ranks = {2, 3})
    void noPrecedeStillSynchronises(Communicator world) throws InterruptedException {
        try (Window window = world.allocate(8)) {
            if (world.rank() == last(world)) {
                dawdle();
            }
            window.local().set(JAVA_LONG, 0, 40 + world.rank());
            window.fence(NO_PRECEDE);
            assertEquals(40 + last(world), window.get(last(world), 0, JAVA_LONG));
            window.fence(NO_SUCCEED);
            window.fence(NO_PRECEDE, NO_SUCCEED);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"3", "2,1", "1,2", "1,1,1", "2,1:tcp", "1:tcp,2", "1,1:tcp,1"})
    void aGetFromTheLeftIsTheSameUnderAnyPlacement(String hosts) {
        Job.onHosts(hosts).run(world -> {
            try (Window window = world.allocate(8)) {
                window.local().set(JAVA_LONG, 0, 10 + world.rank());
                MemorySegment got = zeros(8);
                window.fence();
                window.get(previous(world), 0, got);
                window.fence();
                assertLongs(got, 10 + previous(world));
            }
        });
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(
            ranks = {2, 3},
            seconds = 120)
    void aQuarterOfAMillionGetsFitBetweenTwoFences(Communicator world) {
        int count = Scale.down(Scale.down(260_000));
        try (Window window = world.allocate(8L * count)) {
            fill(window.local(), world.rank());
            MemorySegment got = zeros(8L * count);
            window.fence();
            for (long offset = 0; offset < got.byteSize(); offset += 8) {
                window.get(next(world), offset, got.asSlice(offset, 8));
            }
            window.fence();
            assertPattern(next(world), got);
        }
    }
}
