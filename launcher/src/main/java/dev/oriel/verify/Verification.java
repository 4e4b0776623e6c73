package dev.oriel.verify;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OrielException;
import dev.oriel.RevokedException;
import dev.oriel.Settings;
import dev.oriel.settings.Setting;
import dev.oriel.settings.Syntax;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One rank of {@code oriel verify}. Rank 0 prints each result as soon as it is known, in case a later step hangs. */
public final class Verification {
    private static final int LARGEST_BYTES = 4 << 20;

    /** Below this memlock limit the largest transfer is smaller, so that the usual 8 MiB is enough. */
    private static final long AMPLE_LOCKABLE_BYTES = 64 << 20;

    private static final Duration LONGEST_SLICE = Duration.ofSeconds(1);
    private static final ObjectInputFilter OWN_RECORDS =
            ObjectInputFilter.Config.createFilter("dev.oriel.**;java.base/*;!*");

    private final Communicator world;
    private final Settings settings;
    private final Duration duration;
    private final PrintStream out;
    private final Report report;
    private volatile String activity = "connecting";
    private volatile long activityStartNanos = System.nanoTime();

    /** @param duration how long the timed steps may take in all */
    public Verification(Communicator world, Settings settings, Duration duration, PrintStream out) {
        this.world = world;
        this.settings = settings;
        this.duration = duration;
        this.out = out;
        report = new Report(out);
    }

    /** The argument is the duration. */
    public static void main(String[] arguments) {
        // The checks race on purpose.
        Settings settings = Settings.fromEnvironment().with(Setting.CHECK.name(), "false");
        boolean passed;
        try (Communicator world = Oriel.join(settings)) {
            passed = new Verification(world, settings, Syntax.duration(arguments[0]), System.out).run();
        } catch (OrielException e) {
            System.out.println("FAILED: " + e.getMessage());
            passed = false;
        }
        System.exit(passed ? 0 : 1);
    }

    /** Returns whether nothing failed. All ranks return the same, unless the job breaks. */
    public boolean run() {
        Thread watchdog = Thread.ofPlatform().name("verify watchdog").daemon().start(this::watch);
        try {
            check();
            return world.allReduce(world.rank() != 0 || report.conclude() ? 1 : 0, Op.MIN) == 1;
        } catch (OrielException e) {
            if (!(e instanceof RevokedException)) {
                giveUp(String.valueOf(e.getMessage()));
            }
            return false;
        } finally {
            watchdog.interrupt();
        }
    }

    private void check() {
        RankSetup setup = RankSetup.of(world, settings);
        Schedule schedule = schedule(setup);
        onRoot(List.of(setup), setups -> report.begin(settings, schedule, setups));
        boolean hasLowMemlock = setup.nic() != null && setup.nic().lockableBytes() < AMPLE_LOCKABLE_BYTES;
        int largestBytes = (int) world.allReduce(hasLowMemlock ? PairChecks.STREAMED_BYTES : LARGEST_BYTES, Op.MIN);
        // A round times three things in each direction, and a joint check counts as a round.
        Duration slice = Collections.min(List.of(LONGEST_SLICE, duration.dividedBy(6L * (schedule.rounds() + 3))));
        begin("allocating windows");
        try (Workspace space = new Workspace(world, largestBytes)) {
            try {
                check(space, schedule, slice);
            } catch (OrielException e) {
                // Revoke before closing the windows, which would otherwise wait for ranks that do not know of the
                // failure.
                world.revoke();
                throw e;
            }
        }
    }

    private void check(Workspace space, Schedule schedule, Duration slice) {
        JointChecks joint = new JointChecks(space, schedule, slice.multipliedBy(4));
        begin("testing fences");
        joint.checkEpochs();
        onRoot(space.tally.drain(), report::add);
        List<Speed> speeds = new ArrayList<>();
        for (int round = 0; round < schedule.rounds(); round++) {
            begin("waiting for other pairs");
            world.barrier();
            int partner = schedule.partnerOf(world.rank(), round);
            if (partner != Schedule.NO_ONE) {
                begin("testing its link to rank " + partner);
                for (int origin :
                        IntStream.of(world.rank(), partner).sorted().distinct().toArray()) {
                    int target = world.rank() + partner - origin;
                    long firstStep = (2L * round + (origin < target ? 0 : 1)) << 40;
                    new PairChecks(space, origin, target, firstStep, slice)
                            .run()
                            .ifPresent(speeds::add);
                }
            }
        }
        onRoot(space.tally.drain(), report::add);
        onRoot(speeds, report::addSpeeds);
        begin("testing atomics");
        joint.checkAtomics();
        onRoot(space.tally.drain(), report::add);
        begin("testing locks");
        joint.checkLocks();
        onRoot(space.tally.drain(), report::add);
    }

    private Schedule schedule(RankSetup setup) {
        int[] leaders = new int[world.size()];
        int[] ports = new int[world.size()];
        try (Communicator host = world.splitByHost()) {
            world.allGather(MemorySegment.ofArray(new int[] {host.rankIn(world, 0)}), MemorySegment.ofArray(leaders));
        }
        world.allGather(MemorySegment.ofArray(new int[] {setup.port().hashCode()}), MemorySegment.ofArray(ports));
        return new Schedule(leaders, ports);
    }

    /** Hands rank 0 the items of all ranks, in their order. */
    @SuppressWarnings({"unchecked", "BanSerializableRead"}) // Every rank passes the same type.
    private <T extends Serializable> void onRoot(List<T> items, Consumer<List<T>> action) {
        try {
            ByteArrayOutputStream own = new ByteArrayOutputStream();
            try (ObjectOutputStream writer = new ObjectOutputStream(own)) {
                writer.writeObject(new ArrayList<>(items));
            }
            long[] sizes = new long[world.size()];
            world.allGather(MemorySegment.ofArray(new long[] {own.size()}), MemorySegment.ofArray(sizes));
            byte[] all = new byte
                    [world.rank() == 0 ? Math.toIntExact(Arrays.stream(sizes).sum()) : 0];
            world.gather(0, MemorySegment.ofArray(own.toByteArray()), MemorySegment.ofArray(all), sizes);
            if (world.rank() == 0) {
                List<T> gathered = new ArrayList<>();
                for (ByteArrayInputStream rest = new ByteArrayInputStream(all); rest.available() > 0; ) {
                    ObjectInputStream reader = new ObjectInputStream(rest);
                    reader.setObjectInputFilter(OWN_RECORDS);
                    gathered.addAll((List<T>) reader.readObject());
                }
                action.accept(gathered);
            }
        } catch (IOException | ClassNotFoundException e) {
            throw new OrielException("the ranks' results were damaged on their way: " + e, e);
        }
    }

    private void begin(String next) {
        activity = next;
        activityStartNanos = System.nanoTime();
    }

    /** Fails a step that hangs, as when a NIC loses an update and so leaves a lock held forever. */
    private void watch() {
        Duration timeout = duration.plus(Setting.CONNECT_TIMEOUT.in(settings).multipliedBy(2));
        try {
            while (System.nanoTime() - activityStartNanos < timeout.toNanos()) {
                Thread.sleep(1000);
            }
            giveUp("it has not ended in " + timeout.toSeconds() + " s");
        } catch (InterruptedException done) {
            // The run has ended in time.
        }
    }

    private void giveUp(String cause) {
        out.printf("FAILED: rank %d on %s, while %s: %s%n", world.rank(), RankSetup.ownHostName(), activity, cause);
        world.revoke();
    }
}
