package dev.oriel.bench.compare;

import dev.oriel.bench.Picture;
import dev.oriel.settings.Syntax;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs all contestants in interleaved rounds, and reports. */
@Command(
        name = "scripts/compare",
        description =
                "Times Oriel and each installed MPI in interleaved rounds, and prints Oriel's ratio to the fastest.",
        footer = "%nscripts/compare --install-peers installs Open MPI 5 and MPICH 5 from conda-forge.",
        sortOptions = false,
        showDefaultValues = true)
final class CompareCommand implements Callable<Integer> {
    private static final Duration BUILD_TIMEOUT = Duration.ofMinutes(2);

    @Parameters(
            paramLabel = "CASE",
            defaultValue = "all",
            split = ",",
            description = "Cases by name, or: cases (all but the examples), examples, heat, all.")
    private List<String> words = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "How often each contestant runs each case.")
    private int rounds = 3;

    @Option(
            names = "--transport",
            paramLabel = "NAME",
            split = ",",
            defaultValue = "shm,tcp",
            description = "shm, tcp or both.")
    private Set<Transport> transports = new LinkedHashSet<>();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            defaultValue = "100ms",
            description = "How long to time a case in each round.")
    private Duration time = Duration.ZERO;

    @Option(
            names = "--warmup",
            paramLabel = "TIME",
            defaultValue = "10s",
            description = "The longest that a case waits for Oriel's JIT. An example waits all of it.")
    private Duration warmUp = Duration.ZERO;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            defaultValue = "20s",
            description = "A case that takes this much longer than the warm-up counts as hung.")
    private Duration timeout = Duration.ZERO;

    @Option(names = "--polluted", description = "Run Oriel's cases with polluted JIT profiles.")
    private boolean polluted;

    @Option(
            names = "-J",
            paramLabel = "FLAG",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "A flag for Oriel's JVMs.")
    private List<String> jvmFlags = new ArrayList<>();

    @Option(names = "--output", paramLabel = "DIR", description = "Where compare.md, compare.png and compare.log go.")
    private Path output;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private final Path root;
    private final Path peerPrefixes;

    private CompareCommand(Path root, Path peerPrefixes) {
        this.root = root;
        this.peerPrefixes = peerPrefixes;
        output = root.resolve("bench/target/compare");
    }

    /** The arguments are the checkout, the folder of conda-forge's peers, and then the user's. */
    static void main(String[] args) {
        System.exit(new CommandLine(new CompareCommand(Path.of(args[0]), Path.of(args[1])))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, Syntax::duration)
                .execute(Arrays.copyOfRange(args, 2, args.length)));
    }

    @Override
    public Integer call() throws InterruptedException {
        try {
            List<Case> cases = Case.select(words);
            if (rounds < 1) {
                throw new IllegalArgumentException("a comparison takes at least one round");
            }
            Files.createDirectories(output);
            try (PrintWriter log = new PrintWriter(Files.newBufferedWriter(output.resolve("compare.log")), true)) {
                return compare(cases, log);
            }
        } catch (IllegalArgumentException e) {
            System.err.println("compare: " + e.getMessage());
            return ExitCode.USAGE;
        } catch (IOException e) {
            System.err.println("compare: " + e);
            return ExitCode.SOFTWARE;
        }
    }

    private int compare(List<Case> cases, PrintWriter log) throws IOException, InterruptedException {
        Path work = Files.createDirectories(root.resolve("bench/target/twins"));
        OrielJobs oriel = new OrielJobs(root, work, time, warmUp, polluted, jvmFlags);
        List<Contestant> peers = buildPeers(work, log);
        Scores scores = new Scores();
        List<Standings> standings = new ArrayList<>();
        for (Transport transport : transports) {
            List<Contestant> field = new ArrayList<>(List.of(oriel.on(transport)));
            peers.stream().filter(peer -> peer.transport() == transport).forEach(field::add);
            standings.add(new Standings(transport, field, cases, scores));
        }
        Referee referee = new Referee(scores, warmUp.plus(timeout), Referee::loopbackPackets, log);
        for (int round = 1; round <= rounds; round++) {
            for (Standings each : standings) {
                runRound(round, each, referee);
            }
        }
        String markdown = standings.stream().map(Standings::markdown).collect(Collectors.joining("\n"));
        System.out.print(markdown);
        Files.writeString(output.resolve("compare.md"), markdown);
        Picture.write(standings.stream().map(Standings::chart).toList(), output.resolve("compare.png"));
        System.err.println("compare: the table, the chart and every job's output are in " + output);
        return scores.hasOrielFailed() ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private void runRound(int round, Standings standings, Referee referee) throws IOException, InterruptedException {
        List<Contestant> order = new ArrayList<>(standings.field());
        // No one always runs first, or always after the same other.
        Collections.rotate(order, round - 1);
        for (Program program : Program.values()) {
            List<Case> cases = standings.cases().stream()
                    .filter(each -> each.program() == program)
                    .toList();
            if (!cases.isEmpty()) {
                System.err.printf(
                        "round %d of %d, %s, %s%n", round, rounds, standings.transport(), program.lowerCaseName());
                for (Contestant contestant : order) {
                    referee.run(contestant, cases, round);
                }
            }
        }
    }

    private List<Contestant> buildPeers(Path work, PrintWriter log) throws IOException, InterruptedException {
        List<Path> sources;
        try (Stream<Path> files = Files.list(root.resolve("bench/src/main/c"))) {
            sources = files.filter(file -> file.toString().endsWith(".c"))
                    .sorted()
                    .toList();
        }
        List<Contestant> peers = new ArrayList<>();
        for (Mpi mpi : Mpi.known(peerPrefixes)) {
            if (!mpi.isInstalled()) {
                System.err.printf(
                        "compare: %s is not installed (no %s); see docs/benchmarks.md%n", mpi.name(), mpi.compiler());
                continue;
            }
            try (Job build = new Job(mpi.build(sources, work), log)) {
                if (build.succeeds(BUILD_TIMEOUT)) {
                    peers.addAll(mpi.contestants(work, time));
                } else {
                    System.err.printf("compare: the twin does not build with %s; see compare.log%n", mpi.name());
                }
            }
        }
        return peers;
    }
}
