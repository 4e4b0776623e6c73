package dev.oriel.bench.compare;

import dev.oriel.bench.Picture;
import dev.oriel.settings.Syntax;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
        footer =
                "%nscripts/compare --install-peers installs Open MPI 5, MPICH 5 and PETSc from conda-forge, and Open MPI's Java bindings.",
        sortOptions = false,
        showDefaultValues = true)
final class CompareCommand implements Callable<Integer> {
    private static final Duration BUILD_TIMEOUT = Duration.ofMinutes(2);

    @Parameters(
            paramLabel = "CASE",
            defaultValue = "all",
            split = ",",
            description =
                    "Cases by name, or: cases (the regular ones of oriel bench), twelve, bulk, irregular, mpi, examples, heat, all.")
    private List<String> words = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "How often the jobs are started anew.")
    private int rounds = 3;

    @Option(names = "--passes", paramLabel = "N", description = "How often a job times each case in a round.")
    private int passes = 16;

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
            defaultValue = "15ms",
            description = "How long to time a case in each pass.")
    private Duration time = Duration.ZERO;

    @Option(
            names = "--warmup",
            paramLabel = "TIME",
            defaultValue = "2s",
            description = "The longest that a case waits for Oriel's JIT.")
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

    @Option(
            names = "--baseline",
            paramLabel = "DIR",
            description = "Another built checkout of Oriel. Fails if a case is over 10%% slower than there.")
    private @Nullable Path baseline;

    @Option(
            names = "--against",
            paramLabel = "FILE",
            description = "The compare.csv of an earlier run of this code. Tells how well the two runs agree.")
    private @Nullable Path against;

    @Option(names = "--no-peers", description = "Run no MPI and no PETSc.")
    private boolean noPeers;

    @Option(names = "--no-ramps", description = "Do not time put8, pscwput, acc64k and allreduce1m from a cold start.")
    private boolean noRamps;

    @Option(names = "--docs", description = "Write the results into README.md and docs/performance.md.")
    private boolean docs;

    @Option(names = "--output", paramLabel = "DIR", description = "Where compare.md, .png, .csv and .log go.")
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
            if (rounds < 1 || passes < 1) {
                throw new IllegalArgumentException("a comparison takes at least one round of one pass");
            }
            if (docs
                    && (!fillTheirTables(cases)
                            || transports.size() < Transport.values().length
                            || noPeers
                            || noRamps
                            || polluted
                            || !jvmFlags.isEmpty())) {
                throw new IllegalArgumentException(
                        "--docs takes every transport and peer, default JVMs, and as its cases all, irregular, mpi, or cases and examples");
            }
            if (baseline != null && !Files.exists(baseline.resolve("launcher/target/oriel"))) {
                throw new IllegalArgumentException(baseline + " is no built checkout of Oriel; run its bin/oriel once");
            }
            // It is read now, since this run may write the same file.
            List<String> earlier = against == null ? List.of() : Files.readAllLines(against);
            if (against != null && !earlier.contains(Scores.CSV_HEADER)) {
                throw new IllegalArgumentException(against + " is no compare.csv; give one that this command wrote");
            }
            Files.createDirectories(output);
            try (PrintWriter log = new PrintWriter(Files.newBufferedWriter(output.resolve("compare.log")), true)) {
                return compare(cases, earlier, log);
            }
        } catch (IllegalArgumentException e) {
            System.err.println("compare: " + e.getMessage());
            return ExitCode.USAGE;
        } catch (IOException e) {
            System.err.println("compare: " + e);
            return ExitCode.SOFTWARE;
        }
    }

    private int compare(List<Case> cases, List<String> earlier, PrintWriter log)
            throws IOException, InterruptedException {
        Path work = Files.createDirectories(root.resolve("bench/target/twins"));
        OrielJobs oriel = new OrielJobs(root, time, warmUp, polluted, jvmFlags);
        List<Contestant> peers = noPeers ? List.of() : buildPeers(cases, work, log);
        Scores scores = new Scores();
        List<Standings> standings = new ArrayList<>();
        Map<Transport, Regressions> regressions = new EnumMap<>(Transport.class);
        for (Transport transport : transports) {
            List<Contestant> field = new ArrayList<>(List.of(oriel.on(Contestant.ORIEL, transport)));
            peers.stream().filter(peer -> peer.transport() == transport).forEach(field::add);
            standings.add(new Standings(transport, field, cases, scores));
            if (baseline != null) {
                Contestant old = new OrielJobs(baseline, time, warmUp, polluted, jvmFlags).on("Baseline", transport);
                regressions.put(transport, new Regressions(field.getFirst(), old, cases, scores));
            }
        }
        new Rounds(standings, regressions, new Referee(scores, timeout, Referee::loopbackPackets, log), passes)
                .run(rounds);
        Files.writeString(output.resolve("compare.csv"), scores.csv());
        List<Contestant> all =
                standings.stream().flatMap(each -> each.field().stream()).toList();
        report(
                standings,
                Scores.read(earlier, all, cases),
                new Ramps(oriel, transports, cases, noRamps ? 0 : rounds, log));
        boolean isSlower = report(regressions.values());
        return scores.hasOrielFailed() || isSlower ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private void report(List<Standings> standings, Scores earlier, Ramps ramps) throws IOException {
        StringJoiner markdown = new StringJoiner("\n");
        Path picture = output.resolve("compare.png");
        for (Section section : Section.values()) {
            List<Standings> own = only(standings, each -> each.section() == section);
            if (own.isEmpty()) {
                continue;
            }
            if (markdown.length() == 0) {
                Picture.write(own.stream().map(Standings::chart).toList(), picture);
            }
            String tables = tables(own)
                    + new Repeatability(own, earlier).markdown()
                    + switch (section) {
                        case REGULAR -> ramps.markdown();
                        case IRREGULAR -> "\n" + new Growth(own).markdown();
                        case MPI -> "";
                    };
            markdown.add(tables);
            if (docs) {
                new Manual(root, section, own).update(method(section.words), tables, ramps.summary(), picture);
            }
        }
        System.out.print(markdown);
        Files.writeString(output.resolve("compare.md"), markdown.toString());
        System.err.println("compare: the table, the chart and every job's output are in " + output);
    }

    private String method(String cases) {
        return "The command was `scripts/compare --rounds %d --passes %d --warmup %dms --time %dms %s`."
                .formatted(rounds, passes, warmUp.toMillis(), time.toMillis(), cases);
    }

    private static List<Standings> only(List<Standings> standings, Predicate<Case> wanted) {
        return standings.stream()
                .map(each -> each.only(wanted))
                .filter(each -> !each.cases().isEmpty())
                .toList();
    }

    private static String tables(List<Standings> standings) {
        return standings.stream().map(Standings::markdown).collect(Collectors.joining("\n"));
    }

    /** Whether each section has all its cases here, or none. */
    private static boolean fillTheirTables(List<Case> cases) {
        return Case.ALL.stream()
                .filter(each -> !cases.contains(each))
                .noneMatch(missing -> cases.stream().anyMatch(each -> each.section() == missing.section()));
    }

    /** Returns whether any case is slower than the baseline's. */
    private boolean report(Collection<Regressions> regressions) throws IOException {
        String markdown =
                regressions.stream().map(each -> "\n" + each.markdown()).collect(Collectors.joining());
        System.out.print(markdown);
        Files.writeString(output.resolve("compare.md"), markdown, StandardOpenOption.APPEND);
        List<Regressions> slower =
                regressions.stream().filter(each -> !each.slower().isEmpty()).toList();
        for (Regressions each : slower) {
            System.err.printf(
                    "compare: slower than the baseline; to rule out chance, run again with --no-peers --transport %s %s%n",
                    each.oriel().transport(), String.join(" ", Case.namesOf(each.slower())));
        }
        return !slower.isEmpty();
    }

    private List<Contestant> buildPeers(List<Case> cases, Path work, PrintWriter log)
            throws IOException, InterruptedException {
        List<Path> sources;
        try (Stream<Path> files = Files.list(root.resolve("bench/src/main/c"))) {
            sources = files.filter(file -> file.toString().endsWith(".c"))
                    .sorted()
                    .toList();
        }
        List<Contestant> peers = new ArrayList<>();
        if (cases.stream().anyMatch(each -> each.twin() == Case.Twin.JAVA)) {
            peers.addAll(new JavaMpis(root, peerPrefixes, time, warmUp).contestants());
        }
        for (Mpi mpi : Mpi.known(peerPrefixes)) {
            if (cases.stream().noneMatch(each -> each.twin() == mpi.twin())) {
                continue;
            }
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
