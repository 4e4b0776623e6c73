package dev.oriel.launcher;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Class data sharing archives for the launcher's JVM and the ranks', which halve their start-up. An archive fits one
 * JDK and one build of the jars, so {@code bin/oriel} makes them where they are used, by running this class.
 */
public final class ClassArchives {
    /** The system property that names their folder. */
    private static final String FOLDER = "dev.oriel.launcher.archives";

    private static final Pattern OWN_ARCHIVE_FLAG = Pattern.compile("-Xshare|-XX:\\S*(AOT|Archive)");

    private static final String TRAINING = """
            import dev.oriel.*;
            import java.lang.foreign.ValueLayout;

            void main() {
                try (Communicator world = Oriel.join(); Window window = world.allocate(8)) {
                    window.fence();
                    window.put((world.rank() + 1) % world.size(), 0, ValueLayout.JAVA_LONG, 1L);
                    window.fence();
                    world.barrier();
                    System.out.printf("%d%n", world.allReduce(window.local().get(ValueLayout.JAVA_LONG, 0), Op.SUM));
                }
            }
            """;

    private ClassArchives() {}

    static List<String> rankFlags(String usersFlags) {
        String folder = System.getProperty(FOLDER);
        if (folder == null || OWN_ARCHIVE_FLAG.matcher(usersFlags).find()) {
            return List.of();
        }
        Path archive = Path.of(folder, "rank.jsa");
        // A JVM whose flags do not suit the archive does without it, and need not say so.
        return Files.exists(archive) ? List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds=off,aot=off") : List.of();
    }

    /** Fills the working directory, from the classes that a small job on shared memory and TCP loads. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String launcherPath = System.getProperty("java.class.path", "");
        Files.writeString(Path.of("Training.java"), TRAINING);
        java(
                List.of(RankJvm.NATIVE_ACCESS, "-XX:DumpLoadedClassList=launcher.list", "-cp", launcherPath),
                Main.class.getName(),
                "run",
                "-n=3",
                "--virtual-hosts=2,1:tcp",
                "-J-XX:DumpLoadedClassList=rank-%p.list",
                "Training.java");
        Path longestRankList;
        try (Stream<Path> files = Files.list(Path.of(""))) {
            longestRankList = files.filter(file -> file.toString().startsWith("rank-"))
                    .max(Comparator.comparingLong(file -> file.toFile().length()))
                    .orElseThrow();
        }
        dump(longestRankList, "rank.jsa", RankJvm.MODULE_FLAGS, ClassPath.join(ClassPath.library(), List.of()));
        dump(Path.of("launcher.list"), "launcher.jsa", List.of(RankJvm.NATIVE_ACCESS), launcherPath);
    }

    private static void dump(Path list, String archive, List<String> moduleFlags, String classPath)
            throws IOException, InterruptedException {
        List<String> lines = new ArrayList<>(Files.readAllLines(list));
        // The program's jar is gone. Resolving our constants would link picocli, whose old format then bars it.
        lines.removeIf(line -> line.contains("Training") || line.matches("@cp (picocli|dev/oriel/launcher)/.*"));
        Files.write(list, lines);
        java(
                moduleFlags,
                "-Xshare:dump",
                "-XX:SharedClassListFile=" + list,
                "-XX:SharedArchiveFile=" + archive,
                "-cp",
                classPath);
    }

    private static void java(List<String> flags, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(RankJvm.java(), "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
        command.addAll(flags);
        command.addAll(List.of(arguments));
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IOException("failed: " + command);
        }
    }
}
