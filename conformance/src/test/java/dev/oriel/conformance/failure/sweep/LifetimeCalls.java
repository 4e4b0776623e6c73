package dev.oriel.conformance.failure.sweep;

import static dev.oriel.conformance.failure.sweep.Call.joint;
import static dev.oriel.conformance.failure.sweep.Call.oneSided;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Checks;
import dev.oriel.data.ProcessGrid;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The calls that create and close communicators, windows and their memory. */
final class LifetimeCalls {
    private LifetimeCalls() {}

    static List<Call> all() {
        return List.of(
                communicator("duplicate", s -> s.team.duplicate()),
                communicator("split", s -> s.team.split(s.rank / 2, -s.rank)),
                communicator("splitByHost", s -> s.team.splitByHost()),
                communicator(
                        "subset",
                        s -> s.team.subset(
                                IntStream.range(0, s.size)
                                        .map(i -> s.size - 1 - i)
                                        .toArray(),
                                s.round())),
                communicator("shrink", s -> s.team.shrink()),
                communicator("along", s -> ProcessGrid.of(s.team, 0, 1).along(0)),
                window("allocate", (s, _) -> s.team.allocate(s.bytes)),
                window("expose", (s, memory) -> s.team.expose(memory)),
                window("dynamic", (s, _) -> s.team.dynamic()),
                joint("close a communicator", LifetimeCalls::closeCommunicator),
                oneSided("revoke", LifetimeCalls::revoke),
                joint("free", s -> endWindow(s, Window::free)),
                oneSided("close a window", s -> endWindow(s, Window::close)),
                oneSided("detach", s -> withdraw(s, (window, offset, _) -> window.detach(offset))),
                oneSided("close an arena", s -> withdraw(s, (_, _, arena) -> Belongings.closeArena(arena))));
    }

    private static Call communicator(String name, Function<Stage, Communicator> maker) {
        return joint(name, s -> {
            AtomicReference<Communicator> made = new AtomicReference<>();
            s.call(() -> made.set(s.keep(maker.apply(s))));
            Communicator child = made.get();
            if (s.returnedOnAll()) {
                long expected = IntStream.range(0, child.size())
                        .mapToLong(member ->
                                s.valuesOf(child.rankIn(s.team, member)).first())
                        .sum();
                assertEquals(expected, child.allReduce(s.valuesOf(s.rank).first(), Op.SUM));
            }
        });
    }

    private static Call window(String name, BiFunction<Stage, MemorySegment, Window> maker) {
        return joint(name, s -> {
            MemorySegment memory = s.result(1);
            AtomicReference<Window> made = new AtomicReference<>();
            s.call(() -> made.set(s.keep(maker.apply(s, memory))));
            Window window = made.get();
            if (s.returnedOnAll()) {
                MemorySegment source = s.valuesOf(s.rank).fill(s.safe(1));
                window.fence();
                try (Epoch _ = window::fence) {
                    window.put(s.next, 0, source.asSlice(0, window.sizeOf(s.next)));
                }
                s.valuesOf(s.previous).assertIn(window.local());
            }
        });
    }

    /** A message that was sent before the close still arrives. */
    private static void closeCommunicator(Stage s) {
        Communicator child = s.keep(s.team.duplicate());
        MemorySegment source = s.source(1);
        MemorySegment result = s.result(1);
        s.call(() -> {
            try (child) {
                Request[] both = {child.receiveAsync(s.previous, 0, result), child.sendAsync(s.next, 0, source)};
                s.midway();
                s.resume(() -> Request.awaitAll(both));
            }
        });
        s.valuesOf(s.previous).assertIn(result);
    }

    private static void revoke(Stage s) {
        Communicator child = s.keep(s.team.duplicate());
        s.team.barrier();
        s.attempt(() -> {
            if (s.rank == s.trial.struck) {
                child.revoke();
            }
        });
        Checks.eventually(() -> child.isRevoked() || !s.returnedOn(s.trial.struck));
    }

    /** The window's end completes a get that is still under way. */
    private static void endWindow(Stage s, Consumer<Window> end) {
        Ring ring = new Ring(s).reset(s.valuesOf(s.rank));
        MemorySegment result = s.result(1);
        if (!s.trial.call.needsPeers() && s.rank != s.trial.struck) {
            // A close withdraws exposed memory at once, so the struck rank's target must not close.
            s.call(() -> {});
            return;
        }
        s.call(() -> {
            try (Epoch _ = () -> end.accept(ring.window)) {
                var _ = ring.window.lockAll(Assertion.NO_CHECK);
                ring.window.get(ring.target, ring.toRead, result);
                s.midway();
            }
        });
        // Only a close may give its operations up in silence, and only after a revocation.
        if (s.trial.call.needsPeers() || !s.team.isRevoked()) {
            s.valuesOf(ring.target).assertIn(result);
        }
    }

    private interface Withdrawal {
        void run(DynamicWindow window, long offset, Arena arena);
    }

    /** The struck rank withdraws memory that the others have read, and are reading again. */
    private static void withdraw(Stage s, Withdrawal withdrawal) {
        int owner = s.trial.struck;
        DynamicWindow window = s.keep(s.team.dynamic());
        Arena arena = s.keep(s.team.newArena());
        long offset = s.team.allReduce(
                s.rank == owner ? window.attach(s.valuesOf(owner).fill(arena.allocate(s.bytes, Long.BYTES))) : 0,
                Op.SUM);
        MemorySegment result = s.safe(1);
        Runnable read = () -> {
            s.valuesOf(s.size).fill(result);
            try (var _ = window.lockShared(owner)) {
                window.get(owner, offset, result);
            }
            s.valuesOf(owner).assertIn(result);
        };
        read.run();
        s.call(() -> {
            if (s.rank == owner) {
                withdrawal.run(window, offset, arena);
                return;
            }
            try {
                read.run();
            } catch (IndexOutOfBoundsException missed) {
                // The memory was gone by then.
            }
        });
        if (s.returnedOn(owner)) {
            RuntimeException refusal = assertThrows(RuntimeException.class, read::run);
            if (!(refusal instanceof IndexOutOfBoundsException)) {
                throw refusal;
            }
        }
    }
}
