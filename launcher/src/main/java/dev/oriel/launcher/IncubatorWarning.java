package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.util.ArrayList;
import java.util.List;

/** The JVM announces the Vector API's module on standard error, once per rank, and has no flag to stop that. */
final class IncubatorWarning {
    static final String MODULE = "jdk.incubator.vector";
    static final String LINE = "WARNING: Using incubator modules: " + MODULE;

    private IncubatorWarning() {}

    /**
     * Wraps a JVM's command line so that its standard error passes a filter until {@link RankMain} runs. A JVM that
     * cannot start still says why, and no helper process stays.
     */
    static List<String> hiddenFrom(List<String> jvm) {
        String script = "exec 2> >(exec grep -avxF \"$0\" >&2); exec \"$1\" -D%s=%s -D%s=$! \"${@:2}\""
                .formatted(RankMain.SAVED_STANDARD_ERROR, ThisProcess.saveStandardError(), RankMain.FILTER_PROCESS);
        List<String> command = new ArrayList<>(List.of("bash", "-c", script, LINE));
        command.addAll(jvm);
        return command;
    }
}
