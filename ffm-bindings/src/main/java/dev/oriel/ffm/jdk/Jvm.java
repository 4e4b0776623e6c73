package dev.oriel.ffm.jdk;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * How this JVM was started, as far as HotSpot shows it. {@code JvmTest} checks each reading. On a JVM that shows
 * nothing, Oriel assumes no debugger, an optimising compiler, and safepoints in loops.
 */
public final class Jvm {
    private Jvm() {}

    /** It looks for the debugger's library, since the flag for that can come from many places, files included. */
    public static boolean isDebugged() throws IOException {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
            return mappings.anyMatch(mapping -> mapping.contains("/libjdwp.so"));
        }
    }

    public static boolean hasOptimisingCompiler() {
        return !System.getProperty("java.vm.info", "").matches(".*(emulated-client|interpreted).*");
    }

    /** If so, one long loop can keep all other threads waiting for a garbage collection. */
    public static boolean lacksLoopSafepoints() {
        try {
            HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            return flags != null
                    && flags.getVMOption("UseCountedLoopSafepoints").getValue().equals("false");
        } catch (IllegalArgumentException | LinkageError noSuchFlagOrModule) {
            // The flag belongs to HotSpot's optimising compiler, and reading it takes the module jdk.management.
            return false;
        }
    }
}
