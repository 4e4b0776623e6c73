package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.Request;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.LaunchedJob;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Kills one or two ranks of a busy job at random moments, and checks that the survivors recover and that nothing is left.
 * {@code scripts/checks/kill-ranks} runs it with a transport and a number of jobs.
 */
public final class KillRanks {
    private static final int RANKS = 4;

    private KillRanks() {}

    public static void main(String[] arguments) throws Exception {
        Fabric fabric = Fabric.valueOf(arguments[0].strip().toUpperCase(Locale.ROOT));
        int times = Integer.parseInt(arguments[1]);
        for (int time = 0; time < times; time++) {
            long seed = Job.SEED + time;
            System.out.printf("%s, seed %d: %s%n", fabric, seed, killAndRecover(fabric, new SplittableRandom(seed)));
        }
    }

    private static String killAndRecover(Fabric fabric, SplittableRandom random) throws Exception {
        int[] victims =
                random.ints(0, RANKS).distinct().limit(random.nextInt(1, 3)).toArray();
        int[] survivors = IntStream.range(0, RANKS)
                .filter(rank -> IntStream.of(victims).noneMatch(victim -> victim == rank))
                .toArray();
        try (LaunchedJob job = Launch.on(fabric, RANKS)
                .options("--survive")
                .start(Recovers.class, Integer.toString(survivors.length))) {
            job.awaitLines("is working", RANKS);
            Thread.sleep(Scale.up(Duration.ofMillis(random.nextInt(400))));
            for (int victim : victims) {
                ProcessHandle.of(job.pidOf(victim)).orElseThrow().destroyForcibly();
                // A second death then falls into the recovery from the first.
                Thread.sleep(Scale.up(Duration.ofMillis(random.nextInt(60))));
            }
            job.awaitLines("finished with " + Arrays.toString(survivors), survivors.length);
            job.assertSucceeds();
            for (int rank = 0; rank < RANKS; rank++) {
                assertEquals(Optional.empty(), ProcessHandle.of(job.pidOf(rank)), "rank " + rank + " is left behind");
            }
        }
        return "killed " + Arrays.toString(victims) + ", the rest recovered";
    }

    /** Works until only so many ranks are left, and then for a few more rounds. */
    record Recovers(String survivors) implements RankProgram {
        private static final int BYTES = 100_000;

        @Override
        public void run(Communicator world) {
            Communicator members = world.duplicate();
            world.agree(true);
            System.out.println("rank " + world.rank() + " is working");
            while (!members.agree(tryToWork(members))) {
                try (Communicator old = members) {
                    members = old.shrink();
                }
            }
            try (Communicator finishers = members) {
                int[] ranks = Arrays.stream(everyone(finishers))
                        .map(rank -> finishers.rankIn(world, rank))
                        .toArray();
                System.out.println("finished with " + Arrays.toString(ranks));
            }
        }

        private boolean tryToWork(Communicator members) {
            try {
                for (int round = 0; round < 3 || members.size() > Integer.parseInt(survivors); round++) {
                    workOneRound(members, WindowKind.inTurn(round), round);
                }
                return true;
            } catch (RankFailedException | RankLeftException | RevokedException interrupted) {
                members.revoke();
                return false;
            }
        }

        private static void workOneRound(Communicator members, WindowKind kind, int round) {
            int target = next(members);
            try (WindowKind.Opened opened = kind.open(members, 16 + BYTES)) {
                Window window = opened.window();
                window.fence();
                window.put(target, opened.base(target) + 16, pattern(round, BYTES));
                window.fence();
                assertPattern(round, opened.local().asSlice(16));
                try (var _ = window.exchange(everyone(members))) {
                    window.accumulate(target, opened.base(target) + 8, JAVA_LONG, 1, Op.SUM);
                }
                try (var _ = window.lockExclusive(0)) {
                    window.put(0, opened.base(0), JAVA_LONG, window.get(0, opened.base(0), JAVA_LONG) + 1);
                }
                MemorySegment got = zeros(BYTES);
                Request.awaitAll(
                        members.sendAsync(target, 0, pattern(round, BYTES)),
                        members.receiveAsync(previous(members), 0, got));
                assertPattern(round, got);
                assertEquals(members.size(), members.allReduce(1, Op.SUM));
                assertLongs(opened.local().asSlice(0, 16), members.rank() == 0 ? members.size() : 0, 1);
                window.free();
            }
        }
    }
}
