package dev.oriel.launcher;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Ahead-of-time caches of loaded and linked classes, for the launcher's JVM and the ranks'. A cache fits one JDK and
 * one build of the jars, so {@code bin/oriel} makes them where they are used, by running this class.
 */
public final class AotCaches {
    /** The system property that names their folder. */
    private static final String FOLDER = "dev.oriel.launcher.archives";

    private static final Pattern OWN_CACHE_FLAG = Pattern.compile("-Xshare|-XX:\\S*(AOT|Archive)");

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private AotCaches() {}

    static List<String> rankFlags(String usersFlags) {
        String folder = System.getProperty(FOLDER);
        if (folder == null || OWN_CACHE_FLAG.matcher(usersFlags).find()) {
            return List.of();
        }
        Path cache = Path.of(folder, "rank.aot");
        // A JVM whose flags do not suit the cache does without it, and need not say so.
        return Files.exists(cache) ? List.of("-XX:AOTCache=" + cache, "-Xlog:cds=off,aot=off") : List.of();
    }

    /** Fills the working directory, from a job of {@link Training} on shared memory and TCP. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String launcherPath = System.getProperty("java.class.path", "");
        String libraryPath = ClassPath.join(ClassPath.library(), List.of());
        java(
                List.of(RankJvm.NATIVE_ACCESS, "-XX:AOTMode=record", "-XX:AOTConfiguration=launcher.conf"),
                "-cp",
                launcherPath,
                Main.class.getName(),
                "run",
                "-n=3",
                // A cache serves class paths that begin with its own, so the program may add nothing to the library's.
                "-cp",
                libraryPath,
                "--virtual-hosts=2,1:tcp",
                "--profile=.",
                "-J-XX:AOTMode=record",
                "-J-XX:AOTConfiguration=rank-%p.conf",
                "-J-XX:+UnlockDiagnosticVMOptions",
                // Profiles of every route at once would make the JIT compile them all, which takes longer.
                "-J-XX:-AOTRecordTraining",
                Training.class.getName());
        for (String unwanted : List.of("profile.html", "trace.json")) {
            Files.delete(Path.of(unwanted));
        }
        Path busiestRank;
        try (Stream<Path> files = Files.list(Path.of(""))) {
            busiestRank = files.filter(file -> file.toString().startsWith("rank-"))
                    .max(Comparator.comparingLong(file -> file.toFile().length()))
                    .orElseThrow();
        }
        create(busiestRank, "rank.aot", RankJvm.MODULE_FLAGS, libraryPath);
        create(Path.of("launcher.conf"), "launcher.aot", List.of(RankJvm.NATIVE_ACCESS), launcherPath);
    }

    private static void create(Path configuration, String cache, List<String> moduleFlags, String classPath)
            throws IOException, InterruptedException {
        java(
                moduleFlags,
                "-XX:AOTMode=create",
                "-XX:AOTConfiguration=" + configuration,
                "-XX:AOTCache=" + cache,
                // Adapters are machine code, and a cluster's nodes may have other CPUs than this one.
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-AOTAdapterCaching",
                "-cp",
                classPath);
    }

    private static void java(List<String> flags, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(RankJvm.java(), "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
        command.addAll(flags);
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).inheritIO().start();
        if (!process.waitFor(PATIENCE) || process.exitValue() != 0) {
            process.destroyForcibly();
            throw new IOException("failed: " + command);
        }
    }
}
