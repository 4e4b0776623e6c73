package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.ffm.pmi.Bootstraps;
import dev.oriel.launcher.Outcome.Result;
import dev.oriel.profile.ProfileFolder;
import dev.oriel.profile.Profiler;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** A job whose ranks are child processes. The launcher runs one, and exits. */
final class HostJob {
    private static final int MAX_RANKS = 1024;
    private static final int SIGPIPE = 13;

    private final int ranks;
    private final boolean bind;
    private final List<String> jvmFlags;
    private final Optional<ProfileFolder> profile;
    private final Outcome outcome;
    private final PmiStore store;
    private final Supervisor supervisor;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final List<Thread> pumps = new CopyOnWriteArrayList<>();
    private volatile boolean isShuttingDown;
    private boolean hasMergedProfile;

    HostJob(int ranks, HostOptions options, RankOptions rank) {
        List<String> userFlags = rank.toJvmFlags(ranks);
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new IllegalArgumentException("-n is " + ranks + ": expected 1 to " + MAX_RANKS + " ranks");
        }
        this.ranks = ranks;
        bind = options.bind;
        jvmFlags = new ArrayList<>(userFlags);
        jvmFlags.add(
                "-D" + RankMain.LAUNCHER_PROCESS + "=" + ProcessHandle.current().pid());
        profile = rank.profileFolder();
        profile.ifPresent(_ -> jvmFlags.add("-D" + Profiler.LAUNCHER_MERGES + "=true"));
        outcome = new Outcome(ranks, options.survive);
        store = new PmiStore(ranks);
        supervisor = new Supervisor(processes, outcome, store, options.grace());
    }

    /** Returns the job's exit status. The kernel kills the ranks if the calling thread ends first. */
    int run(Program program) throws IOException, InterruptedException {
        if (profile.isPresent()) {
            profile.get().prepare(true);
        }
        ThisProcess.adoptOrphans();
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown));
        PmiServer server = new PmiServer(
                ranks,
                store,
                (rank, status) ->
                        outcome.end(new Result(status, "rank " + rank + " aborted the job with status " + status)),
                supervisor::onLoss);
        startRanks(program, server.socketName());
        Map<Long, Integer> rankByProcess = new HashMap<>();
        for (int rank = 0; rank < ranks; rank++) {
            rankByProcess.put(processes.get(rank).pid(), rank);
            pump(processes.get(rank).getInputStream(), System.out, Console.OUTPUT);
            supervisor.watch(rank, pump(processes.get(rank).getErrorStream(), System.err, Console.ERRORS));
        }
        server.start(rankByProcess, e -> outcome.end(new Result(1, "cannot serve the ranks: " + e.getMessage())));
        Result result = outcome.await();
        supervisor.endAll();
        for (Thread pump : pumps) {
            pump.join();
        }
        if (!isShuttingDown) {
            mergeProfile();
            supervisor.printFailures(false);
        }
        if (!result.reason().isEmpty()) {
            Console.say(result.reason());
        }
        return result.status();
    }

    /** Merges the profile of a job that failed. After a normal end the ranks have done that themselves. */
    private synchronized void mergeProfile() {
        try {
            if (profile.isPresent() && !hasMergedProfile) {
                hasMergedProfile = true;
                var _ = profile.get().merge(System.err, false);
            }
        } catch (IOException e) {
            Console.say(String.valueOf(e.getMessage()));
        }
    }

    private void startRanks(Program program, String socketName) throws IOException {
        HostShare share = HostShare.of(ranks, Runtime.getRuntime().availableProcessors());
        ProcessBuilder builder = new ProcessBuilder(RankJvm.command(share, jvmFlags, program));
        builder.environment().put(Bootstraps.SOCKET_VARIABLE, socketName);
        builder.environment().put(Bootstraps.SIZE_VARIABLE, Integer.toString(ranks));
        BitSet ownCpus = ThisProcess.allowedCpus();
        List<Integer> cpus = bind ? Cpus.allowedInTopologyOrder() : List.of();
        for (int rank = 0; rank < ranks; rank++) {
            builder.environment().put(Bootstraps.RANK_VARIABLE, Integer.toString(rank));
            builder.redirectInput(rank == 0 ? Redirect.INHERIT : Redirect.from(new File("/dev/null")));
            ThisProcess.allowCpus(bind ? Cpus.shareOf(rank, ranks, cpus) : ownCpus);
            processes.add(builder.start());
        }
        ThisProcess.allowCpus(ownCpus);
    }

    private Thread pump(InputStream source, PrintStream sink, Console console) {
        Runnable onSinkClosed = () -> outcome.end(new Result(Outcome.SIGNALLED + SIGPIPE, ""));
        Thread pump =
                Thread.ofPlatform().name("output").daemon().start(new LinePump(source, sink, console, onSinkClosed));
        pumps.add(pump);
        return pump;
    }

    /** Runs after a signal or an error. It waits only briefly for the output, whose reader may have stopped reading. */
    private void onShutdown() {
        isShuttingDown = true;
        outcome.end(new Result(0, ""));
        try {
            supervisor.endAll();
            long deadline = System.nanoTime() + Supervisor.FINAL_OUTPUT_WAIT.toNanos();
            for (Thread pump : pumps) {
                pump.join(Duration.ofNanos(deadline - System.nanoTime()));
            }
            mergeProfile();
            Supervisor.inBackground("summary", () -> supervisor.printFailures(true))
                    .join(Supervisor.FINAL_OUTPUT_WAIT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
