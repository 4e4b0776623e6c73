package dev.oriel.launcher;

import dev.oriel.bootstrap.Bootstraps;
import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.launcher.Outcome.Verdict;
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
import java.util.concurrent.CopyOnWriteArrayList;

/** A job whose ranks are child processes. The launcher runs one, and exits. */
final class HostJob {
    private static final int MOST_RANKS = 1024;
    private static final int SIGPIPE = 13;
    private static final Duration LAST_WORDS = Duration.ofMillis(500);

    private final int ranks;
    private final boolean bind;
    private final List<String> jvmFlags;
    private final Outcome outcome;
    private final PmiStore store;
    private final List<Process> processes = new ArrayList<>();
    private final List<Thread> pumps = new CopyOnWriteArrayList<>();

    HostJob(int ranks, HostOptions options, List<String> userFlags) {
        if (ranks < 1 || ranks > MOST_RANKS) {
            throw new IllegalArgumentException("-n is " + ranks + ": expected 1 to " + MOST_RANKS + " ranks");
        }
        this.ranks = ranks;
        bind = options.bind;
        jvmFlags = new ArrayList<>(userFlags);
        jvmFlags.add(
                "-D" + RankMain.LAUNCHER_PROCESS + "=" + ProcessHandle.current().pid());
        outcome = new Outcome(ranks, options.survive);
        store = new PmiStore(ranks);
    }

    /** Returns the job's exit status. The kernel kills the ranks if the calling thread ends first. */
    int run(Program program) throws IOException, InterruptedException {
        ThisProcess.adoptOrphans();
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown));
        PmiServer server = new PmiServer(
                ranks,
                store,
                (rank, status) ->
                        outcome.end(new Verdict(status, "rank " + rank + " aborted the job with status " + status)));
        startRanks(program, server.socketName());
        Map<Long, Integer> rankByProcess = new HashMap<>();
        for (int rank = 0; rank < ranks; rank++) {
            rankByProcess.put(processes.get(rank).pid(), rank);
            watch(rank, processes.get(rank));
        }
        server.start(rankByProcess, e -> outcome.end(new Verdict(1, "cannot serve the ranks: " + e.getMessage())));
        Verdict verdict = outcome.await();
        Descendants.endAll();
        for (Thread pump : pumps) {
            pump.join();
        }
        if (!verdict.reason().isEmpty()) {
            Console.say(verdict.reason());
        }
        return verdict.status();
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

    private void watch(int rank, Process process) {
        pump(process.getInputStream(), System.out);
        Thread errors = pump(process.getErrorStream(), System.err);
        Thread.ofPlatform().name("exit-" + rank).daemon().start(() -> {
            try {
                int status = process.waitFor();
                if (outcome.onExit(rank, status, store.hasFinished(rank))) {
                    errors.join(LAST_WORDS);
                    Console.say(Outcome.describe(rank, status) + "; the others go on");
                }
                // Ranks that are about to be ended need not complain of this one first.
                if (!outcome.isOver()) {
                    store.onEnd(rank);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private Thread pump(InputStream source, PrintStream sink) {
        Runnable onSinkClosed = () -> outcome.end(new Verdict(Outcome.SIGNALLED + SIGPIPE, ""));
        Thread pump = Thread.ofPlatform().name("output").daemon().start(new LinePump(source, sink, onSinkClosed));
        pumps.add(pump);
        return pump;
    }

    /** After a signal or an error. Whoever reads our output may have stopped, so the wait for it is short. */
    private void onShutdown() {
        outcome.end(new Verdict(0, ""));
        try {
            Descendants.endAll();
            long deadline = System.nanoTime() + LAST_WORDS.toNanos();
            for (Thread pump : pumps) {
                pump.join(Duration.ofNanos(deadline - System.nanoTime()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
