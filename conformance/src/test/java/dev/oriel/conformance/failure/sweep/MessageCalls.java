package dev.oriel.conformance.failure.sweep;

import static dev.oriel.conformance.failure.sweep.Call.joint;
import static dev.oriel.conformance.failure.sweep.Ramp.swapping;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.OrielException;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.conformance.Checks;
import dev.oriel.conformance.failure.sweep.Strike.Fault;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.function.Executable;

/** Each rank sends to the next and receives from the previous. The round is the tag. */
final class MessageCalls {
    private static final Duration LONG = Duration.ofHours(1);

    private MessageCalls() {}

    static List<Call> all() {
        return List.of(
                ring("send", (s, out, in) -> during(s, receiveAsync(s, in), () -> s.team.send(s.next, s.round(), out))),
                ring(
                        "send typed",
                        (s, out, in) -> during(
                                s,
                                s.team.receiveAsync(s.previous, s.round(), in, swapping(s.count)),
                                () -> s.team.send(s.next, s.round(), out, swapping(s.count)))),
                ring(
                        "receive",
                        (s, out, in) -> during(
                                s, sendAsync(s, out), () -> s.resume(() -> s.team.receive(s.previous, s.round(), in)))),
                ring(
                        "receive typed",
                        (s, out, in) -> during(
                                s,
                                s.team.sendAsync(s.next, s.round(), out, swapping(s.count)),
                                () -> s.resume(() -> s.team.receive(s.previous, s.round(), in, swapping(s.count))))),
                ring(
                        "receive allocated",
                        (s, out, in) -> during(s, sendAsync(s, out), () -> {
                            SegmentAllocator allocator = SegmentAllocator.prefixAllocator(s.safe(1));
                            in.copyFrom(s.resuming(() -> s.team.receive(s.previous, s.round(), allocator))
                                    .data());
                        })),
                ring(
                        "probe",
                        (s, out, in) -> during(s, sendAsync(s, out), () -> {
                            Status status = s.resuming(() -> s.team.probe(s.previous, s.round()));
                            MemorySegment safe = s.safe(1);
                            s.resume(() -> s.team.receive(s.previous, s.round(), safe));
                            assertEquals(s.bytes, status.bytes());
                            in.copyFrom(safe);
                        })),
                ring("synchronousSend", (s, out, in) -> {
                    Request receive = receiveAsync(s, in);
                    during(s, receive, () -> s.await(s.team.synchronousSend(s.next, s.round(), out)));
                }),
                ring("sendReceive", MessageCalls::sendReceive),
                ring("await", (s, out, in) -> {
                    Request receive = receiveAsync(s, in);
                    during(s, sendAsync(s, out), () -> s.resume(receive::await));
                }),
                ring("await with a timeout", (s, out, in) -> {
                    Request receive = receiveAsync(s, in);
                    during(s, sendAsync(s, out), () -> s.resume(() -> receive.await(LONG)));
                }),
                ring("awaitAll", (s, out, in) -> {
                    Request[] both = {receiveAsync(s, in), sendAsync(s, out)};
                    s.midway();
                    s.resume(() -> Request.awaitAll(both));
                }),
                ring("awaitAny", (s, out, in) -> {
                    Request[] both = {receiveAsync(s, in), sendAsync(s, out)};
                    s.midway();
                    int first = s.resuming(() -> Request.awaitAny(both));
                    during(s, both[1 - first], () -> assertTrue(both[first].test()));
                }),
                ring("toFuture", (s, out, in) -> {
                    Request receive = receiveAsync(s, in);
                    during(s, sendAsync(s, out), () -> s.join(receive.toFuture()));
                }),
                joint("subscribe", MessageCalls::subscribe),
                joint(
                        "connect",
                        s -> s.call(() -> {
                            s.team.connect(s.next, s.previous);
                            assertNotNull(s.team.routeTo(s.next));
                        })));
    }

    private interface Exchange {
        void run(Stage stage, MemorySegment out, MemorySegment in) throws Throwable;
    }

    private static Call ring(String name, Exchange exchange) {
        return joint(name, s -> {
            MemorySegment out = s.source(1);
            MemorySegment in = s.result(1);
            s.call(() -> {
                try {
                    exchange.run(s, out, in);
                } catch (RankLeftException e) {
                    // This rank may have skipped its half of the exchange with its other neighbour.
                    s.team.revoke();
                    throw e;
                }
            });
            s.valuesOf(s.previous).assertIn(in);
        });
    }

    /** An interrupt ends only the receive, so that is what remains to be done. */
    private static void sendReceive(Stage s, MemorySegment out, MemorySegment in) {
        try {
            s.team.sendReceive(s.next, out, s.previous, in, s.round());
        } catch (OrielException e) {
            if (s.trial.strike.fault != Fault.INTERRUPT || !s.takeInterrupt(e)) {
                throw e;
            }
            s.resume(() -> s.team.receive(s.previous, s.round(), in));
        }
    }

    /** A handler hears of no failure, so each rank waits for its message only if the sender's call returned. */
    private static void subscribe(Stage s) throws Exception {
        MemorySegment out = s.source(1);
        CompletableFuture<long[]> handled = new CompletableFuture<>();
        Subscription subscription = s.keep(s.team.subscribe(
                s.previous,
                s.round(),
                message -> handled.complete(message.data().toArray(JAVA_LONG_UNALIGNED))));
        s.call(() -> {
            s.team.subscribe(s.next, Integer.MAX_VALUE, _ -> {}).close();
            s.await(sendAsync(s, out));
        });
        Checks.eventually(() -> handled.isDone() || !s.returnedOnAll() || s.team.isRevoked());
        if (handled.isDone()) {
            s.valuesOf(s.previous).assertIn(MemorySegment.ofArray(handled.get()));
        }
        subscription.close();
    }

    private static Request sendAsync(Stage s, MemorySegment out) {
        return s.team.sendAsync(s.next, s.round(), out);
    }

    private static Request receiveAsync(Stage s, MemorySegment in) {
        return s.team.receiveAsync(s.previous, s.round(), in);
    }

    /** Awaits a request after some work, also if Oriel failed that, so that no buffer stays busy. */
    private static void during(Stage s, Request request, Executable work) throws Throwable {
        try {
            work.execute();
        } catch (OrielException | IllegalStateException e) {
            s.await(request);
            throw e;
        }
        s.await(request);
    }
}
