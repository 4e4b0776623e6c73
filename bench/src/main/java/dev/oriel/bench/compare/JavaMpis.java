package dev.oriel.bench.compare;

import dev.oriel.bench.MpiTrips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The two libraries that the package {@code mpi} stands in for, as contestants.
 *
 * @param prefixes where {@code scripts/compare --install-peers} puts the Java half of Open MPI's bindings
 */
record JavaMpis(Path root, Path prefixes, Duration time, Duration warmUp) {
    private static final Path MPIRUN = Path.of("/usr/bin/mpirun.openmpi");
    private static final Path MPJ = Path.of("/usr/share/mpj");

    /** Debian's build of MPJ Express needs it, and does not find it. */
    private static final String LOG4J = "/usr/share/java/log4j-1.2.jar";

    /** The class path, the main class and the arguments of the program that all three run. */
    static List<String> program(
            Path root, String libraries, String dialect, Duration time, Duration warmUp, List<Case> cases) {
        List<String> words = new ArrayList<>(List.of(
                "-cp",
                libraries + root.resolve("launcher/target/oriel/lib/tools/oriel-bench.jar"),
                MpiTrips.class.getName(),
                dialect,
                Long.toString(time.toMillis()),
                Long.toString(warmUp.toMillis())));
        words.addAll(Case.namesOf(cases));
        return words;
    }

    /** Those that are installed. The others are named. */
    List<Contestant> contestants() throws IOException {
        List<Contestant> all = new ArrayList<>();
        if (isThere(MPIRUN) && isThere(prefixes.resolve("openmpi-java"))) {
            all.add(contestant("Open MPI Java", Transport.SHM, _ -> true, cases -> openMpi("self,vader", cases)));
            all.add(contestant("Open MPI Java", Transport.TCP, _ -> true, cases -> openMpi("self,tcp", cases)));
        }
        if (isThere(MPJ)) {
            int port = MpjPortExchange.start();
            Predicate<Case> onArrays = each -> !each.name().startsWith("direct");
            all.add(contestant("MPJ Express", Transport.SHM, onArrays, this::mpjThreads));
            all.add(contestant("MPJ Express", Transport.TCP, onArrays, cases -> mpjSockets(port, cases)));
        }
        return all;
    }

    private static boolean isThere(Path path) {
        if (!Files.exists(path)) {
            System.err.printf(
                    "compare: a peer of the package mpi is not installed (no %s); see docs/benchmarks.md%n", path);
        }
        return Files.exists(path);
    }

    private Contestant contestant(
            String name, Transport transport, Predicate<Case> runs, Function<List<Case>, List<String>> command) {
        return new Contestant(
                name,
                transport,
                runs.and(each -> each.twin() == Case.Twin.JAVA),
                Map.of(),
                warmUp,
                (_, cases) -> command.apply(cases));
    }

    private List<String> openMpi(String links, List<Case> cases) {
        List<String> command = new ArrayList<>(Mpi.openMpiLauncher(MPIRUN));
        command.addAll(List.of(
                "--mca", "pml", "ob1", "--mca", "btl", links, "--mca", "btl_tcp_if_include", "lo", "-n", "2", java()));
        command.add("-Djava.library.path=/usr/lib/"
                + System.getProperty("os.arch").replace("amd64", "x86_64") + "-linux-gnu");
        command.addAll(program(root, prefixes.resolve("openmpi-java") + ":", "openmpi", time, warmUp, cases));
        return command;
    }

    /** What its launcher starts for the threads device. */
    private List<String> mpjThreads(List<Case> cases) {
        String jars = Stream.of("smpdev", "xdev", "mpjbuf", "loader2", "starter", "mpiExp")
                .map(jar -> MPJ + "/lib/" + jar + ".jar:")
                .collect(Collectors.joining("", "", LOG4J));
        List<String> command = new ArrayList<>(List.of("env", "MPJ_HOME=" + MPJ, java(), "-cp", jars));
        command.addAll(List.of("runtime.starter.MulticoreStarter", root.toString(), "2", "smpdev", "useLocalLoader"));
        // It takes the class path without the flag.
        program(root, "", "mpijava", time, warmUp, cases).stream().skip(1).forEach(command::add);
        return command;
    }

    /** Its launcher would need a daemon, so a shell starts the ranks with the arguments that the launcher gives them. */
    private List<String> mpjSockets(int port, List<Case> cases) {
        String job = "#Number of Processes;2;#Protocol Switch Limit;131072;#Server Name;127.0.0.1;#Server Port;" + port;
        String ranks = "for rank in 0 1; do \"$0\" \"$2\" \"$3\" \"$4\" $rank \"$1\" niodev \"${@:5}\" & done; wait";
        List<String> command = new ArrayList<>(List.of("env", "MPJ_HOME=" + MPJ, "bash", "-c", ranks, java(), job));
        command.addAll(program(root, "/usr/share/java/mpj.jar:" + LOG4J + ":", "mpijava", time, warmUp, cases));
        return command;
    }

    private static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }
}
