package dev.oriel.conformance;

import dev.oriel.Communicator;
import dev.oriel.Settings;
import dev.oriel.rdma.RdmaProvider;
import dev.oriel.rdma.SimulatedFabric;
import dev.oriel.runtime.LocalJob;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import dev.oriel.shm.ShmProvider;
import dev.oriel.tcp.TcpProvider;
import dev.oriel.transport.TransportProvider;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A job whose ranks are threads of this JVM, with a deadline: {@code Job.on(Fabric.TCP, 3).run(world -> ...)}. */
public final class Job {
    static final int DEFAULT_SECONDS = 30;

    /** Below the default, so that tests of modest size take both paths over TCP. */
    static final String ZERO_COPY = "16k";

    /** Seeds the simulated NIC and the tests' own random choices. */
    public static final long SEED = Long.getLong("conformance.seed", 1);

    private final Fabric fabric;
    private final int ranks;
    private Settings settings;
    private Duration deadline = Duration.ofSeconds(DEFAULT_SECONDS);

    private Job(Fabric fabric, int ranks, Settings settings) {
        this.fabric = fabric;
        this.ranks = ranks;
        this.settings = settings.with("tcp-zero-copy", ZERO_COPY);
    }

    public static Job on(Fabric fabric, int ranks) {
        return new Job(
                fabric, ranks, Settings.fromEnvironment().with(fabric.settingName(), fabric.settingValue(ranks)));
    }

    /** Returns a mixed job on virtual hosts such as {@code 2,1:tcp}. */
    public static Job onHosts(String hosts) {
        Settings settings = Settings.fromEnvironment().with("virtual-hosts", hosts);
        int ranks = Setting.VIRTUAL_HOSTS.in(settings).stream()
                .mapToInt(VirtualHost::ranks)
                .sum();
        return new Job(Fabric.MIXED, ranks, settings);
    }

    public Job with(String setting, String value) {
        settings = settings.with(setting, value);
        return this;
    }

    public Job withinSeconds(int seconds) {
        deadline = Duration.ofSeconds(seconds);
        return this;
    }

    /**
     * Runs a program on each rank, and rethrows the first exception that a rank threw.
     *
     * @throws AssertionError with the stacks of the job's threads, if the deadline passes
     */
    public void run(RankProgram program) {
        SimulatedFabric nics = fabric.usesRdma() && !Fabric.hasRealDevice() ? new SimulatedFabric(SEED + ranks) : null;
        Queue<Communicator> worlds = new ConcurrentLinkedQueue<>();
        FutureTask<Void> job = new FutureTask<>(
                () -> LocalJob.run(ranks, settings, providers(nics), world -> {
                    worlds.add(world);
                    runRank(program, world);
                }),
                null);
        ThreadGroup threads = new ThreadGroup(toString());
        Thread.ofPlatform().group(threads).name("job").daemon().start(job);
        try {
            job.get(Scale.up(deadline).toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw unchecked(e.getCause());
        } catch (TimeoutException | InterruptedException e) {
            String stacks = stacksOf(threads);
            // Ranks that went on waiting would slow every later test.
            worlds.forEach(world -> Thread.ofPlatform().daemon().start(world::revoke));
            threads.interrupt();
            throw new AssertionError(
                    this + " did not end in " + Scale.up(deadline).toSeconds() + " s" + stacks, e);
        }
        if (nics != null) {
            nics.assertHealthy();
        }
    }

    private List<TransportProvider> providers(SimulatedFabric nics) {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider(), new TcpProvider()));
        if (fabric.usesRdma()) {
            providers.add(nics == null ? new RdmaProvider() : nics.provider());
        }
        return providers;
    }

    private void runRank(RankProgram program, Communicator world) {
        try {
            program.run(world);
        } catch (Throwable failure) {
            failure.addSuppressed(new Origin("rank " + world.rank() + " of " + this + ", seed " + SEED));
            throw unchecked(failure);
        }
    }

    static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException runtime ? runtime : new IllegalStateException(failure);
    }

    private static String stacksOf(ThreadGroup threads) {
        StringBuilder dump = new StringBuilder();
        Thread.getAllStackTraces().forEach((thread, frames) -> {
            if (threads.parentOf(thread.getThreadGroup())) {
                dump.append("\n\n\"%s\" %s".formatted(thread.getName(), thread.getState()));
                for (StackTraceElement frame : frames) {
                    dump.append("\n    ").append(frame);
                }
            }
        });
        return dump.toString();
    }

    @Override
    public String toString() {
        return fabric + ", " + ranks + (ranks == 1 ? " rank" : " ranks");
    }

    /** Says in a failure's report where it happened. */
    private static final class Origin extends Exception {
        Origin(String place) {
            super(place, null, false, false);
        }
    }
}
