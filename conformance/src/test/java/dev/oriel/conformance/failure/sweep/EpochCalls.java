package dev.oriel.conformance.failure.sweep;

import static dev.oriel.conformance.failure.sweep.Call.joint;
import static dev.oriel.conformance.failure.sweep.Call.oneSided;

import dev.oriel.Assertion;
import dev.oriel.Epoch;
import dev.oriel.OrielException;
import dev.oriel.Window;
import dev.oriel.conformance.failure.sweep.Call.Script;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** A window's epochs, flushes and signals, each around a put to the next rank and a get from it. */
final class EpochCalls {
    private EpochCalls() {}

    static List<Call> all() {
        return List.of(
                joint("fence", transfers((_, w, access) -> {
                    w.fence();
                    try (Epoch _ = w::fence) {
                        access.run();
                    }
                })),
                joint("post and start", transfers((s, w, access) -> {
                    try (var _ = w.post(s.previous);
                            var _ = w.start(s.next)) {
                        access.run();
                    }
                })),
                joint("post and start with assertions", transfers((s, w, access) -> {
                    try (var _ = w.post(new int[] {s.previous}, new Assertion[0]);
                            var _ = w.start(new int[] {s.next}, new Assertion[0])) {
                        access.run();
                    }
                })),
                joint("exchange", transfers((s, w, access) -> {
                    try (var _ = w.exchange(s.previous, s.next)) {
                        access.run();
                    }
                })),
                oneSided("flush", locked((s, w) -> w.flush(s.next))),
                oneSided("flushAll", locked((_, w) -> w.flushAll())),
                oneSided("flushLocal", locked((s, w) -> w.flushLocal(s.next))),
                oneSided("flushLocalAll", locked((_, w) -> w.flushLocalAll())),
                joint("lockExclusive", contended((s, w) -> w.lockExclusive(s.next))),
                joint("lockShared", contended((s, w) -> w.lockShared(s.next))),
                joint("lockAll", contended((_, w) -> w.lockAll())),
                joint("putAndSignal", s -> signalled(s, true)),
                joint("signal", s -> signalled(s, false)));
    }

    private interface Around {
        void run(Stage stage, Window window, Runnable access);
    }

    private static Script transfers(Around epoch) {
        return s -> {
            Ring ring = Ring.of(s);
            MemorySegment source = s.source(1);
            MemorySegment result = s.result(1);
            boolean returned = s.attempt(() -> epoch.run(s, ring.window, () -> {
                ring.window.put(ring.target, ring.toWrite, source);
                ring.window.get(ring.target, ring.toRead, result);
                s.midway();
            }));
            if (returned) {
                ring.assertRead(s.valuesOf(ring.target), result);
            }
            // In an active epoch, the target's own call says that the data has landed.
            if (returned || !s.trial.call.needsPeers()) {
                ring.assertWritten(s.valuesOf(s.previous));
            }
        };
    }

    private static Script locked(BiConsumer<Stage, Window> flush) {
        return transfers((s, window, access) -> {
            try (var _ = window.lockAll()) {
                access.run();
                flush.accept(s, window);
            }
        });
    }

    /** The struck rank's target holds its own lock until its call begins, so the struck rank has to wait. */
    private static Script contended(BiFunction<Stage, Window, Epoch> lock) {
        return s -> {
            Window window = Ring.of(s).window;
            Epoch held = s.previous == s.trial.struck ? s.keep(window.lockExclusive(s.rank)) : () -> {};
            transfers((_, _, access) -> {
                        held.close();
                        try (var _ = lock.apply(s, window)) {
                            access.run();
                        }
                    })
                    .run(s);
        };
    }

    /** A source that is closed would be refused, and leave the next rank waiting. So only the window is at stake. */
    private static void signalled(Stage s, boolean inOneCall) {
        Ring ring = Ring.of(s);
        Window window = ring.window;
        MemorySegment source = s.valuesOf(s.rank).fill(s.safe(1));
        s.attempt(() -> {
            try (var _ = window.lockAll(Assertion.NO_CHECK)) {
                if (inOneCall) {
                    window.putAndSignal(ring.target, ring.toWrite, source, s.round());
                    s.resume(() -> window.awaitSignal(s.round(), 1, s.previous));
                } else {
                    window.put(ring.target, ring.toWrite, source);
                    window.signal(ring.target, s.round());
                    s.resume(() -> window.awaitSignal(s.round(), 1, Duration.ofHours(1), s.previous));
                }
                s.midway();
                s.valuesOf(s.previous).assertIn(ring.written());
            } catch (OrielException | IndexOutOfBoundsException e) {
                // Nothing else tells the next rank that its signal may never come.
                s.team.revoke();
                throw e;
            }
        });
    }
}
