package dev.oriel.launcher;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The command line of a rank's JVM. */
final class RankJvm {
    private static final List<String> FLAG_VARIABLES = List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    private RankJvm() {}

    static List<String> command(HostShare share, List<String> userFlags, Program program) {
        StringJoiner allUserFlags = new StringJoiner(" ");
        userFlags.forEach(allUserFlags::add);
        FLAG_VARIABLES.forEach(variable -> allUserFlags.add(System.getenv(variable)));

        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("--enable-native-access=ALL-UNNAMED");
        command.add("--add-modules=" + IncubatorWarning.MODULE);
        // A killed JVM would leave its counters' file in /tmp.
        command.add("-XX:+PerfDisableSharedMem");
        command.addAll(share.jvmFlags(allUserFlags.toString()));
        program.compiled().ifPresent(jar -> command.add("-D" + RankMain.COMPILED_JAR + "=" + jar));
        command.addAll(userFlags);
        command.addAll(List.of("-cp", ClassPath.join(ClassPath.library(), program.classPath())));
        command.addAll(List.of(RankMain.class.getName(), program.mainClass()));
        command.addAll(program.arguments());
        return command;
    }
}
