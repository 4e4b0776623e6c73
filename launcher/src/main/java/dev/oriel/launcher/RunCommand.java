package dev.oriel.launcher;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Starts the ranks of a program on this host.")
final class RunCommand implements Callable<Integer> {
    @Option(
            names = {"-n", "-np"},
            paramLabel = "N",
            description = "The number of ranks. Required.")
    private @Nullable Integer ranks;

    @Mixin
    private RankOptions rank = new RankOptions();

    @Mixin
    private HostOptions host = new HostOptions();

    @Mixin
    private ProgramOptions program = new ProgramOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (ranks == null) {
            throw new IllegalArgumentException("say how many ranks to start, as in: oriel run -n 4 PROGRAM");
        }
        return new HostJob(ranks, host, rank).run(program.resolve());
    }
}
