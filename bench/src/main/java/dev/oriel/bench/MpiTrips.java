package dev.oriel.bench;

import static java.util.Objects.requireNonNull;

import java.nio.DoubleBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import mpi.Intracomm;
import mpi.MPI;

/**
 * Times round trips and sums through the package {@code mpi}, over and over. The same classes run on Oriel, on Open MPI's
 * bindings and on MPJ Express, so they use nothing else of Oriel. The arguments are the dialect, {@code openmpi} or {@code
 * mpijava}, the milliseconds to time a case, the most to warm it up, and the cases.
 */
public final class MpiTrips {
    private static final Pattern CASE = Pattern.compile("(array|direct|sum)(8|64k|1m)");
    private static final Map<String, Integer> DOUBLES = Map.of("8", 1, "64k", 8 << 10, "1m", 128 << 10);
    private static final long BATCH_NANOS = 20_000;
    private static final long ROUND_NANOS = 10_000_000;
    private static final int MIN_SAMPLES = 10;

    private record Trip(String name, int bytes, Runnable step, BooleanSupplier isRight) {}

    private final Intracomm world = MPI.COMM_WORLD;
    private final boolean isMpiJava;
    private final int rank;
    private final long measureNanos;
    private final long warmUpNanos;

    private MpiTrips(String[] args) {
        isMpiJava = args[0].equals("mpijava");
        rank = isMpiJava ? world.Rank() : world.getRank();
        measureNanos = Duration.ofMillis(Long.parseLong(args[1])).toNanos();
        warmUpNanos = Duration.ofMillis(Long.parseLong(args[2])).toNanos();
    }

    public static void main(String[] all) {
        String[] args = MPI.Init(all);
        MpiTrips trips = new MpiTrips(args);
        List<Trip> cases = Stream.of(args).skip(3).map(trips::prepare).toList();
        for (boolean isFirst = true; ; isFirst = false) {
            for (Trip trip : cases) {
                trips.time(trip, isFirst);
            }
        }
    }

    private Trip prepare(String name) {
        Matcher parts = CASE.matcher(name);
        if (!parts.matches()) {
            throw new IllegalArgumentException("no case is named " + name + "; they match " + CASE);
        }
        int count = requireNonNull(DOUBLES.get(parts.group(2)));
        boolean isDirect = parts.group(1).equals("direct");
        DoubleBuffer out = isDirect ? MPI.newDoubleBuffer(count) : DoubleBuffer.allocate(count);
        DoubleBuffer in = isDirect ? MPI.newDoubleBuffer(count) : DoubleBuffer.allocate(count);
        IntStream.range(0, count).forEach(i -> out.put(i, rank + 1.0 + i));
        Object source = isDirect ? out : out.array();
        Object result = isDirect ? in : in.array();
        boolean isSum = parts.group(1).equals("sum");
        double last = isSum ? 2.0 * count + 1 : count + 1.0 - rank;
        return new Trip(
                name,
                count * Double.BYTES,
                isSum ? () -> sum(source, result, count) : () -> roundTrip(source, result, count),
                () -> in.get(count - 1) == last);
    }

    private void roundTrip(Object source, Object result, int count) {
        for (int sender = 0; sender < 2; sender++) {
            if (isMpiJava && sender == rank) {
                world.Send(source, 0, count, MPI.DOUBLE, 1 - rank, 0);
            } else if (isMpiJava) {
                world.Recv(result, 0, count, MPI.DOUBLE, sender, 0);
            } else if (sender == rank) {
                world.send(source, count, MPI.DOUBLE, 1 - rank, 0);
            } else {
                world.recv(result, count, MPI.DOUBLE, sender, 0);
            }
        }
    }

    private void sum(Object source, Object result, int count) {
        if (isMpiJava) {
            world.Allreduce(source, 0, result, 0, count, MPI.DOUBLE, MPI.SUM);
        } else {
            world.allReduce(source, result, count, MPI.DOUBLE, MPI.SUM);
        }
    }

    /** Runs short rounds until both ranks' compilers rest, then prints the median of a timed one. */
    private void time(Trip trip, boolean isFirst) {
        Jit jit = new Jit();
        long restNanos = isFirst ? warmUpNanos / 10 : ROUND_NANOS;
        long end = System.nanoTime() + (isFirst ? warmUpNanos : warmUpNanos / 5);
        double[] plan = {BATCH_NANOS, 0};
        for (boolean isWarm = false; !isWarm; isWarm = plan[1] == 2) {
            double nanos = medianNanos(trip, plan[0], plan[0] == BATCH_NANOS ? 0 : ROUND_NANOS);
            boolean hasRested = jit.hasRested(restNanos) || System.nanoTime() - end > 0;
            sum(new double[] {nanos / 2, hasRested ? 1 : 0}, plan, plan.length);
        }
        double nanos = medianNanos(trip, plan[0], measureNanos);
        if (!trip.isRight.getAsBoolean()) {
            throw new IllegalStateException(trip.name + " gave rank " + rank + " a wrong result");
        }
        if (rank == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "%s,%d,%.3f,0,%d,%d%n",
                    trip.name,
                    trip.bytes,
                    nanos,
                    batch(plan[0]),
                    samples(plan[0], measureNanos));
        }
    }

    private static double medianNanos(Trip trip, double stepNanos, long totalNanos) {
        int batch = batch(stepNanos);
        long[] times = new long[samples(stepNanos, totalNanos)];
        for (int sample = 0; sample < times.length; sample++) {
            times[sample] = timeBatch(trip.step, batch);
        }
        Arrays.sort(times);
        return (double) times[times.length / 2] / batch;
    }

    private static long timeBatch(Runnable step, int batch) {
        long start = System.nanoTime();
        for (int i = 0; i < batch; i++) {
            step.run();
        }
        return System.nanoTime() - start;
    }

    private static int batch(double stepNanos) {
        return (int) Math.ceil(BATCH_NANOS / stepNanos);
    }

    private static int samples(double stepNanos, long totalNanos) {
        return (int) Math.max(MIN_SAMPLES, totalNanos / (batch(stepNanos) * stepNanos));
    }
}
