package dev.oriel.conformance.data;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.data.Checkpoint;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** Windows for checkpoints to save, whose contents tell their rank and step. */
final class Parts {
    private Parts() {}

    /** Sizes differ by rank, and one is 0. */
    static Window allocate(Communicator members) {
        return members.allocate(contentOf(members.rank(), 0).byteSize());
    }

    static void save(Checkpoint checkpoint, Communicator members, long step) {
        try (Window window = allocate(members)) {
            save(checkpoint, window, members.rank(), step);
        }
    }

    static void save(Checkpoint checkpoint, Window window, int rank, long step) {
        window.local().copyFrom(contentOf(rank, step));
        checkpoint.save(step, window);
    }

    /** Asserts that the survivors get each of so many parts once and intact, and returns the step. Collective. */
    static long restore(Checkpoint checkpoint, Communicator survivors, int parts) {
        Map<Integer, MemorySegment> handed = new HashMap<>();
        long step = checkpoint.restore(survivors, (oldRank, data) -> assertNull(handed.put(oldRank, data)));
        long[] times = new long[parts];
        handed.forEach((oldRank, data) -> {
            assertEquals(-1, data.mismatch(contentOf(oldRank, step)), "old rank " + oldRank);
            assertTrue(data.isReadOnly());
            times[oldRank]++;
        });
        survivors.allReduce(MemorySegment.ofArray(times), MemorySegment.ofArray(times), JAVA_LONG, Op.SUM);
        assertArrayEquals(LongStream.generate(() -> 1).limit(parts).toArray(), times);
        assertEquals(step, survivors.allReduce(step, Op.MIN));
        return step;
    }

    /** A communicator that reports each call by name before it makes it, so that a test can strike inside a save. */
    static Communicator watched(Communicator members, Consumer<String> beforeCall) {
        return (Communicator) Proxy.newProxyInstance(
                Parts.class.getClassLoader(), new Class<?>[] {Communicator.class}, (self, method, arguments) -> {
                    if (method.getName().equals("equals")) {
                        return arguments[0] instanceof Proxy && arguments[0].hashCode() == members.hashCode();
                    }
                    beforeCall.accept(method.getName());
                    try {
                        return method.invoke(members, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    private static MemorySegment contentOf(int rank, long step) {
        return MemorySegment.ofArray(
                new Random(step * 100 + rank).longs(rank == 1 ? 0 : 5000 + rank).toArray());
    }
}
