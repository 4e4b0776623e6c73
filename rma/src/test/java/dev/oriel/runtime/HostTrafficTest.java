package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what large collectives send between simulated hosts, and checks their results wherever the ranks are. */
class HostTrafficTest {
    private static final int LONGS = 48 * 1024;

    /** For headers, call checks and heartbeats. */
    private static final double OVERHEAD = 1.03;

    /** By call, the bytes that crossed the network for each host, as a multiple of the call's data. */
    private final Map<String, Double> crossings = new LinkedHashMap<>();

    private Simulation simulation;
    private long hosts;

    /** Each letter is a rank, and names its host. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(
            strings = {"aaaabbbbccccdddd", "aaaaaabbbbbbccccccdddddd", "abcdabcdabcdabcd", "aaaaabbbcccc", "abccbaab"})
    void largeDataCrossesTheNetworkOnceForEachHost(String placement) {
        place(1, placement.chars().map(placement::indexOf).toArray());
        simulation.run(world -> {
            int size = world.size();
            int root = size - 2;
            long[] own = values(LONGS, i -> world.rank() + i);
            long[] sums = values(LONGS, i -> (long) size * (size - 1) / 2 + (long) size * i);
            long[] result = new long[LONGS];
            long[] block = new long[LONGS / size];
            int start = world.rank() * block.length;

            count(world, "reduce", () -> world.reduce(root, of(own), of(result), JAVA_LONG, Op.SUM));
            assertArrayEquals(world.rank() == root ? sums : new long[LONGS], result);
            count(world, "broadcast", () -> world.broadcast(root, of(result)));
            assertArrayEquals(sums, result);
            count(world, "reduceScatter", () -> world.reduceScatter(of(own), of(block), JAVA_LONG, Op.SUM));
            assertArrayEquals(Arrays.copyOfRange(sums, start, start + block.length), block);
            Arrays.fill(result, 0);
            count(world, "allGather", () -> world.allGather(of(block), of(result)));
            assertArrayEquals(sums, result);
            count(world, "allReduce", () -> world.allReduce(of(own), of(own), JAVA_LONG, Op.SUM));
            assertArrayEquals(sums, own);
        });
        crossings.forEach((call, times) -> System.out.printf(Locale.ROOT, "%s, %s: %.2f%n", placement, call, times));
        // An all-reduce's data crosses once on its way in, and once on its way back.
        crossings.forEach((call, times) ->
                assertTrue(times <= OVERHEAD * (call.equals("allReduce") ? 2 : 1), call + " crossed " + times));
    }

    @Tag("slow")
    @Test
    void everyRootGetsItsResultInRankOrderOnAnyPlacement() {
        SplittableRandom random = new SplittableRandom(1);
        for (int seed = 0; seed < 40; seed++) {
            int[] machines =
                    random.ints(random.nextInt(2, 14), 0, random.nextInt(1, 6)).toArray();
            if (seed % 2 == 0) {
                Arrays.sort(machines);
            }
            place(
                    seed,
                    Arrays.stream(machines)
                            .map(machine -> IntStream.range(0, machines.length)
                                    .boxed()
                                    .min(Comparator.comparing(rank -> machines[rank] != machine))
                                    .orElseThrow())
                            .toArray());
            simulation.run(this::reduceToEachRoot);
        }
    }

    /** The function writes the ranks side by side as hexadecimal digits, so any other order shows. */
    private void reduceToEachRoot(Communicator world) {
        int longs = 301;
        long inOrder = IntStream.rangeClosed(1, world.size()).asLongStream().reduce(0, (a, b) -> a << 4 | b);
        for (int root = 0; root < world.size(); root++) {
            long[] result = new long[longs];
            world.reduce(root, of(values(longs, _ -> world.rank() + 1)), of(result), JAVA_LONG, (left, right) -> {
                for (long at = 0; at < left.byteSize(); at += Long.BYTES) {
                    long digits = right.get(JAVA_LONG, at);
                    int bits = 4 * Math.ceilDiv(Long.SIZE - Long.numberOfLeadingZeros(digits), 4);
                    left.set(JAVA_LONG, at, left.get(JAVA_LONG, at) << bits | digits);
                }
            });
            assertArrayEquals(world.rank() == root ? values(longs, _ -> inOrder) : new long[longs], result);
            world.reduce(root, of(values(longs, i -> (long) i << world.rank())), of(result), JAVA_LONG, Op.SUM);
            world.broadcast(root, of(result));
            assertArrayEquals(values(longs, i -> ((long) i << world.size()) - i), result);
            simulation.noteProgress();
        }
    }

    private void place(long seed, int[] lowestOnHost) {
        simulation = new Simulation(seed, lowestOnHost.length);
        System.arraycopy(lowestOnHost, 0, simulation.hosts, 0, lowestOnHost.length);
        hosts = Arrays.stream(lowestOnHost).distinct().count();
    }

    private void count(Communicator world, String name, Runnable call) {
        world.barrier();
        long before = simulation.network.bytesBetweenHosts;
        world.barrier();
        call.run();
        world.barrier();
        if (world.rank() == 0) {
            crossings.put(name, (simulation.network.bytesBetweenHosts - before) / (8.0 * LONGS * hosts));
        }
        simulation.noteProgress();
    }

    private static long[] values(int count, IntToLongFunction value) {
        return IntStream.range(0, count).mapToLong(value).toArray();
    }

    private static MemorySegment of(long[] values) {
        return MemorySegment.ofArray(values);
    }
}
