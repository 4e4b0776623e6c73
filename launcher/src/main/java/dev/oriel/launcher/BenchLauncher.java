package dev.oriel.launcher;

import dev.oriel.bench.BenchCommand;
import dev.oriel.ffm.pmi.Bootstraps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** Starts the ranks of {@link BenchCommand}, and passes on the arguments that are not about starting them. */
@Command(
        name = "bench",
        description = "Measures latency and bandwidth. Starts its own ranks unless a launcher started it.",
        modelTransformer = BenchLauncher.BenchmarkHelp.class)
final class BenchLauncher implements Callable<Integer> {
    @Option(names = "-n", paramLabel = "N", description = "The number of ranks to start. By default 2.")
    private int ranks = 2;

    @Mixin
    private RankOptions rank = new RankOptions();

    @Mixin
    private HostOptions host = new HostOptions();

    @Unmatched
    private List<String> arguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException {
        // Parse the arguments here, so that a mistake is reported once and not by every rank.
        String[] given = arguments.toArray(String[]::new);
        CommandLine parsed = benchmark();
        if (parsed.parseArgs(given).hasMatchedOption("--list")) {
            return benchmark().execute(given);
        }
        parsed.<BenchCommand>getCommand().check();
        Program program =
                new Program(BenchCommand.class.getName(), ClassPath.commandJars(), Optional.empty(), arguments);
        return Bootstraps.isLaunched()
                ? ExecCommand.becomeRank(rank, program, host.survive)
                : new HostJob(ranks, host, rank).run(program);
    }

    private static CommandLine benchmark() {
        return new CommandLine(BenchCommand.class).setCommandName("oriel bench");
    }

    /** Shows the benchmark's own help, followed by the options for starting its ranks. */
    static final class BenchmarkHelp implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec launcher) {
            UsageMessageSpec usage = launcher.usageMessage();
            usage.sectionMap().put("benchmark", _ -> benchmark().getUsageMessage() + "\nStarting the ranks:\n");
            usage.sectionKeys(List.of("benchmark", UsageMessageSpec.SECTION_KEY_OPTION_LIST));
            return launcher;
        }
    }
}
