package dev.oriel.launcher;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The job from which {@link AotCaches} learns what to load and link: each common call, small and large. */
final class Training {
    private static final int LARGE_BYTES = 128 << 10;

    /** Enough for a communicator to take to shared cells. */
    private static final int ROUNDS = 10;

    private Training() {}

    static void main() {
        try (Communicator world = Oriel.join();
                Communicator team = world.split(0, world.rank());
                Arena arena = world.newArena();
                Window window = team.allocate(2 * LARGE_BYTES);
                GlobalArray array =
                        GlobalArray.of(JAVA_DOUBLE, 12, 12).ghosts(1).create(world)) {
            MemorySegment source = arena.allocate(LARGE_BYTES);
            MemorySegment result = arena.allocate(LARGE_BYTES);
            for (int round = 0; round < ROUNDS; round++) {
                long bytes = round < 2 ? LARGE_BYTES : Long.BYTES;
                for (int distance = 1; distance < team.size(); distance++) {
                    int next = (team.rank() + distance) % team.size();
                    int previous = Math.floorMod(team.rank() - distance, team.size());
                    access(window, next, previous, source.asSlice(0, bytes), result.asSlice(0, bytes));
                    talk(team, next, previous, source.asSlice(0, bytes), result.asSlice(0, bytes));
                }
                array.updateGhosts();
                array.sync();
                array.get(Box.of(new long[2], array.shape()), MemorySegment.ofArray(new double[12 * 12]));
            }
            System.out.printf("%d %.1f%n", world.allReduce(1L, Op.SUM), world.allReduce(1.0, Op.MAX));
        }
    }

    private static void access(Window window, int next, int previous, MemorySegment source, MemorySegment result) {
        window.fence();
        window.put(next, 0, source);
        window.fence();
        window.put(next, 0, Datatype.vector(source.byteSize() / Double.BYTES, 1, 2, Datatype.of(JAVA_DOUBLE)), source);
        window.fence();
        try (var _ = window.post(previous);
                var _ = window.start(next)) {
            window.put(next, 0, JAVA_LONG, 1L);
        }
        try (var _ = window.lockExclusive(next)) {
            window.get(next, 0, result);
        }
        // No one may wait for a signal under a lock that the sender's exclusive one would queue behind.
        window.fence();
        try (var _ = window.lockAll()) {
            window.accumulate(next, 0, source, JAVA_DOUBLE, Op.SUM);
            window.fetchAndOp(next, 0, JAVA_LONG, 1L, Op.SUM);
            window.compareAndExchange(next, 0, JAVA_LONG, 0, 1);
            window.flush(next);
            window.putAndSignal(next, 0, source, 0);
            window.awaitSignal(0, 1);
        }
    }

    private static void talk(Communicator team, int next, int previous, MemorySegment source, MemorySegment result) {
        Request sent = team.sendAsync(next, 0, source);
        team.receive(previous, 0, result);
        sent.await();
        team.broadcast(0, result);
        team.allReduce(source, result, JAVA_LONG, Op.SUM);
        team.barrier();
    }
}
