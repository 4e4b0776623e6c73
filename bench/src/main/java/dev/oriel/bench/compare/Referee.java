package dev.oriel.bench.compare;

import dev.oriel.bench.Units;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives the contestants their turns. Each has a job for each program, which repeats its cases and is suspended between its
 * turns. So the JIT stays warm, and rivals are timed within a fraction of a second of each other.
 */
final class Referee implements AutoCloseable {
    /** A step over TCP takes at least one packet, but Linux may merge a few. */
    private static final int MAX_STEPS_PER_PACKET = 4;

    private record Seat(Contestant contestant, Program program) {}

    private final Map<Seat, Job> jobs = new HashMap<>();

    private final Scores scores;
    private final Duration timeout;
    private final LongSupplier packets;
    private final PrintWriter log;

    /**
     * @param timeout for a turn, beyond its warm-up
     * @param packets counts those that have crossed loopback
     */
    Referee(Scores scores, Duration timeout, LongSupplier packets, PrintWriter log) {
        this.scores = scores;
        this.timeout = timeout;
        this.packets = packets;
        this.log = log;
    }

    /** The packets that the loopback device of this network namespace has received. */
    static long loopbackPackets() {
        try {
            Matcher device =
                    Pattern.compile("\\blo:\\s*\\d+\\s+(\\d+)").matcher(Files.readString(Path.of("/proc/net/dev")));
            return device.find() ? Long.parseLong(device.group(1)) : 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Times one case once. A case that fails or hangs is retired, and a new job goes on with the others.
     *
     * @param cases all that have turns, in their order
     */
    void giveTurn(Contestant contestant, Case benchmark, List<Case> cases, int round)
            throws IOException, InterruptedException {
        String reason = contestant.leftOut().get(benchmark.name());
        if (reason != null) {
            scores.retire(contestant, benchmark, reason);
        }
        if (!takesPart(contestant, benchmark)) {
            return;
        }
        long packetsBefore = packets.getAsLong();
        Job job = jobFor(contestant, benchmark, cases);
        job.resume();
        Optional<Reading> reading = await(job, contestant, benchmark, round);
        job.suspend();
        long sent = packets.getAsLong() - packetsBefore;
        if (reading.isEmpty()) {
            String fault =
                    job.hasEnded() ? "failed" : "gave no result within " + Units.time((double) timeout.toNanos());
            scores.retire(contestant, benchmark, fault + " in round " + round);
            endJob(contestant, benchmark);
        } else if (contestant.transport() != Transport.TCP
                || sent * MAX_STEPS_PER_PACKET >= reading.get().steps()) {
            scores.add(contestant, benchmark, round, reading.get().nanos());
        } else if (scores.nanos(contestant, benchmark).isEmpty()) {
            scores.retire(
                    contestant,
                    benchmark,
                    "left out, since its %d steps sent only %d packets"
                            .formatted(reading.get().steps(), sent));
            endJob(contestant, benchmark);
        }
    }

    /** Spares a contestant the later turns at a case. */
    void excuse(Contestant contestant, Case benchmark) {
        if (scores.excuse(contestant, benchmark)) {
            endJob(contestant, benchmark);
        }
    }

    /** Ends every job, so that the next turns start new ones. */
    @Override
    public void close() {
        jobs.values().forEach(Job::close);
        jobs.clear();
    }

    private Optional<Reading> await(Job job, Contestant contestant, Case benchmark, int round)
            throws InterruptedException {
        Duration patience = timeout.plus(contestant.warmUp());
        Optional<Reading> reading = job.await(benchmark.name(), patience);
        if (benchmark.program().isExample()) {
            // An example times one long run, so its first figure includes the suspension. And it cannot tell when its
            // JIT has finished, so its first turn lasts the whole warm-up.
            boolean isWarm = scores.hasTimed(contestant, benchmark, round);
            long end = System.nanoTime() + (isWarm ? 0 : contestant.warmUp().toNanos());
            do {
                reading = reading.isEmpty() ? reading : job.await(benchmark.name(), patience);
            } while (reading.isPresent() && System.nanoTime() - end < 0);
        }
        return reading;
    }

    private Job jobFor(Contestant contestant, Case next, List<Case> cases) throws IOException {
        Seat seat = new Seat(contestant, next.program());
        Job job = jobs.get(seat);
        if (job == null) {
            List<Case> own = new ArrayList<>(cases);
            own.removeIf(each -> each.program() != next.program() || !takesPart(contestant, each));
            Collections.rotate(own, -own.indexOf(next));
            job = new Job(contestant.launch().command(next.program(), own), log);
            jobs.put(seat, job);
        }
        return job;
    }

    private void endJob(Contestant contestant, Case benchmark) {
        Job job = jobs.remove(new Seat(contestant, benchmark.program()));
        if (job != null) {
            job.close();
        }
    }

    private boolean takesPart(Contestant contestant, Case benchmark) {
        return contestant.runs().test(benchmark)
                && !contestant.leftOut().containsKey(benchmark.name())
                && !scores.isOut(contestant, benchmark);
    }
}
