package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.runtime.LocalJob;
import dev.oriel.runtime.ProcessJob;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/** The main class of every rank that the command starts. Its arguments are the program's main class and arguments. */
public final class RankMain {
    // System properties. Those that begin with "oriel." are settings.
    static final String LAUNCHER_PROCESS = "dev.oriel.launcher.process";
    static final String COMPILED_JAR = "dev.oriel.launcher.compiled";

    /**
     * How long a rank delays an exception that another rank's failure caused. That rank can then print its own first,
     * and the launcher can end the others.
     */
    private static final Duration SECONDARY_EXCEPTION_DELAY = Duration.ofSeconds(3);

    private RankMain() {}

    public static void main(String[] arguments) throws IOException {
        Long launcher = Long.getLong(LAUNCHER_PROCESS);
        if (launcher != null && !ThisProcess.dieWithParent(launcher)) {
            Runtime.getRuntime().halt(1);
        }
        VectorModule.load();
        String compiled = System.getProperty(COMPILED_JAR);
        if (compiled != null) {
            // The jar is an anonymous file under /proc. The class path cannot hold it, since the JVM resolves links
            // there.
            URL[] jar = {Path.of(compiled).toUri().toURL()};
            Thread.currentThread().setContextClassLoader(new URLClassLoader(jar));
        }
        // Loads the classes that a report needs, since the program may fail with no descriptor left to load them.
        var _ = LocalJob.isConsequence(new Error());
        try {
            MainMethod.run(arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (Throwable failure) {
            try {
                report(failure);
                ProcessJob.reportException(failure);
            } finally {
                // Threads that the program left running must not keep a failed job alive.
                System.exit(1);
            }
        }
    }

    private static void report(Throwable failure) {
        if (LocalJob.isConsequence(failure)) {
            try {
                Thread.sleep(SECONDARY_EXCEPTION_DELAY);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
        Thread.UncaughtExceptionHandler programsHandler = Thread.getDefaultUncaughtExceptionHandler();
        if (programsHandler != null) {
            programsHandler.uncaughtException(Thread.currentThread(), failure);
            return;
        }
        // One write keeps the trace apart from other ranks' lines.
        StringWriter trace = new StringWriter().append("Exception in thread \"main\" ");
        failure.printStackTrace(new PrintWriter(trace));
        System.err.writeBytes(trace.toString().getBytes(System.err.charset()));
    }
}
