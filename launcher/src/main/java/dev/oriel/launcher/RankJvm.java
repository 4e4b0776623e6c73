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
     * The JIT would compile each of these large methods again into every caller, on a core that the rank needs. They are
     * the ways into the engine's layers, so with this list each layer is compiled about once.
     */
    static final List<String> NOT_INLINED = List.of(
            "dev.oriel.progress.Wait::pause",
            "dev.oriel.progress.Engine::advanceExcept",
            "dev.oriel.tcp.Inbound::readFrom",
            "dev.oriel.tcp.Inbound::deliver",
            "dev.oriel.tcp.Outbound::writeTo",
            "sun.nio.ch.SocketChannelImpl::read",
            "sun.nio.ch.SocketChannelImpl::write",
            "dev.oriel.wire.Channel::begin",
            "dev.oriel.wire.Channel::tryPush",
            "dev.oriel.message.Messages::onRecord",
            "dev.oriel.message.Receive::post",
            "dev.oriel.message.Receive::match",
            "dev.oriel.message.Receive::sendClearToSend",
            "dev.oriel.message.Receive::copy",
            "dev.oriel.message.Send::startRendezvous",
            "dev.oriel.message.BlockingTransfers::trySendEagerly",
            "dev.oriel.message.BlockingTransfers::await",
            "dev.oriel.message.CollectiveMessages::exchange",
            "dev.oriel.collective.SmallAllReduce::run",
            "dev.oriel.collective.ReduceAlgorithms::takeSteps",
            "dev.oriel.datatype.ArrayKernels::apply",
            "dev.oriel.window.WindowHandler::onRecord",
            "dev.oriel.window.epoch.EpochState::openGate",
            "dev.oriel.window.epoch.EpochState::flushLocked",
            "dev.oriel.window.epoch.PostStart::begin",
            "dev.oriel.window.epoch.PostStart::end",
            "dev.oriel.window.epoch.PostStart::awaitedOrigin",
            "dev.oriel.window.path.RemotePath::move",
            "dev.oriel.window.path.RemotePath::accumulate",
            "dev.oriel.window.path.Targets::onAnswer",
            "dev.oriel.window.path.Outstanding::await");

    /** The JDK runs this for each lambda. It turns hot just as start-up ends, and takes 0.3 s to compile for nothing. */
    static final String NOT_COMPILED = "jdk.internal.classfile.impl.StackMapGenerator::processBlock";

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
        command.add("-XX:CompileCommand=exclude," + NOT_COMPILED);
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
