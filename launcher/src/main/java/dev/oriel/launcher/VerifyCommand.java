package dev.oriel.launcher;

import dev.oriel.ffm.pmi.Bootstraps;
import dev.oriel.settings.Syntax;
import dev.oriel.verify.Verification;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "verify",
        description =
                "Qualifies a cluster: checks data, order, atomics and locks between its hosts, and finds slow ones."
                        + " Starts its own ranks unless a launcher started it.")
final class VerifyCommand implements Callable<Integer> {
    @Option(names = "-n", paramLabel = "N", description = "The number of ranks to start. By default 2.")
    private int ranks = 2;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            description = "The most that the timed steps take in all. By default 45s.")
    private String time = "45s";

    @Mixin
    private RankOptions rank = new RankOptions();

    @Mixin
    private HostOptions host = new HostOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        try {
            var _ = Syntax.duration(time);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--time is '" + time + "'; " + e.getMessage(), e);
        }
        Program program =
                new Program(Verification.class.getName(), ClassPath.commandJars(), Optional.empty(), List.of(time));
        return Bootstraps.isLaunched()
                ? ExecCommand.becomeRank(rank, program, host.survive)
                : new HostJob(ranks, host, rank).run(program);
    }
}
