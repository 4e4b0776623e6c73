package dev.oriel.launcher;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The command line of a rank's JVM. */
final class RankJvm {
    static final List<String> FLAG_VARIABLES = List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    /**
     * G1's defaults. Under the serial and parallel collectors, counted loops otherwise have no safepoint, and a
     * collection would stop every other thread, the agents included, until such a loop ends.
     */
    private static final List<String> SAFEPOINTS_IN_LOOPS =
            List.of("-XX:+UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=1000");

    private static final Pattern LOOP_FLAG = Pattern.compile("UseCountedLoopSafepoints|LoopStripMiningIter=");

    /**
     * The JIT would compile each of these large methods again into every caller, on a core that the rank needs. That makes a
     * job over TCP take about a quarter of a second longer to reach its speed.
     */
    static final List<String> NOT_INLINED = List.of(
            "dev.oriel.progress.Wait::pause",
            "dev.oriel.progress.Engine::advanceExcept",
            "dev.oriel.tcp.Inbound::readFrom",
            "dev.oriel.message.Messages::onRecord",
            "dev.oriel.window.WindowHandler::onRecord",
            "dev.oriel.window.path.Targets::onAnswer",
            "dev.oriel.window.path.Outstanding::await");

    private RankJvm() {}

    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    static List<String> command(HostShare share, List<String> userFlags, Program program) {
        StringJoiner allUserFlags = new StringJoiner(" ");
        userFlags.forEach(allUserFlags::add);
        FLAG_VARIABLES.forEach(variable -> allUserFlags.add(System.getenv(variable)));

        List<String> command = new ArrayList<>();
        command.add(java());
        command.add("--enable-native-access=ALL-UNNAMED");
        command.add(VectorModule.JVM_FLAG);
        command.add("-XX:CompileCommand=quiet");
        NOT_INLINED.forEach(method -> command.add("-XX:CompileCommand=dontinline," + method));
        if (!LOOP_FLAG.matcher(allUserFlags.toString()).find()) {
            command.addAll(SAFEPOINTS_IN_LOOPS);
        }
        // Otherwise a killed JVM would leave the file of its performance counters in /tmp.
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
