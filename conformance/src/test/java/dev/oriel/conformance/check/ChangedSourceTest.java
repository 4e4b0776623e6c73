package dev.oriel.conformance.check;

import static dev.oriel.conformance.Checks.assertMentions;
import static dev.oriel.conformance.check.Checked.assertClean;
import static dev.oriel.conformance.check.Checked.finding;
import static dev.oriel.conformance.check.Checked.nextLine;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Ranks;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ChangedSourceTest {
    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    @ParameterizedTest
    @MethodSource("dev.oriel.conformance.Fabric#selected")
    void aChangeBeforeTheFenceIsNamedWithBothLines(Fabric fabric) {
        OrielException changed = finding(fabric, 3, world -> {
            try (Window window = world.allocate(13)) {
                byte[] source = new byte[13];
                window.fence();
                lines.add(nextLine());
                window.put(Ranks.next(world), 0, MemorySegment.ofArray(source));
                source[12] = (byte) (world.rank() == 1 ? 1 : 0);
                lines.add(nextLine());
                window.fence();
            }
        });
        assertMentions(changed, "Rank 1", "13 bytes were given to a put");
        assertMentions(changed, lines.toArray());
    }

    @Test
    void aChangeDuringAnAsynchronousCollectiveIsFoundUnlessItIsTheResult() {
        Checked.assertClean(Fabric.SHM, 2, world -> {
            MemorySegment both = MemorySegment.ofArray(new long[] {1});
            world.allReduceAsync(both, both, JAVA_LONG, Op.SUM).await();
        });
        assertMentions(
                finding(Fabric.SHM, 2, world -> {
                    long[] source = {1};
                    Request sum = world.allReduceAsync(
                            MemorySegment.ofArray(source), MemorySegment.ofArray(new long[1]), JAVA_LONG, Op.SUM);
                    source[0]++;
                    sum.await();
                }),
                "given to allReduceAsync");
    }

    @Test
    void aChangeBeforeARequestCompletesIsFound() {
        assertMentions(
                finding(Fabric.SHM, 1, world -> {
                    try (Window window = world.allocate(8);
                            var _ = window.lockAll()) {
                        long[] source = {1};
                        Request request =
                                window.accumulateAsync(0, 0, MemorySegment.ofArray(source), JAVA_LONG, Op.SUM);
                        source[0]++;
                        request.await();
                    }
                }),
                "given to an accumulate");
        assertMentions(
                finding(Fabric.SHM, 1, world -> {
                    long[] source = {1};
                    Request request = world.sendAsync(0, 0, MemorySegment.ofArray(source));
                    source[0]++;
                    world.receive(0, 0, MemorySegment.ofArray(new long[1]));
                    request.await();
                }),
                "given to a send");
    }

    @Test
    void aSourceMayChangeOnceItIsFreeAndWhereItIsNotRead() {
        assertClean(Fabric.TCP, 2, world -> {
            Datatype one = Datatype.of(JAVA_LONG);
            int peer = Ranks.next(world);
            try (Arena confined = Arena.ofConfined();
                    Window window = world.allocate(1024);
                    var _ = window.lockAll()) {
                long[] values = new long[3];
                MemorySegment source = MemorySegment.ofArray(values);
                window.putAsync(peer, 0, source).await();
                values[0]++;
                window.putAsync(peer, 100, source).toFuture().join();
                values[0]++;
                Request.awaitAny(window.putAsync(peer, 200, source));
                values[0]++;
                window.put(peer, 300, source);
                window.flushLocal(peer);
                values[0]++;
                window.putAndSignal(peer, 400, source, 0);
                values[0]++;
                window.put(peer, 500, one.repeat(2), source, Datatype.vector(2, 1, 2, one));
                values[1]++;
                MemorySegment consumed = confined.allocate(8);
                window.put(peer, 600, consumed);
                consumed.fill((byte) 1);
            }
        });
    }
}
