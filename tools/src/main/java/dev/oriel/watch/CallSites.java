package dev.oriel.watch;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Finds the line of the program from which Oriel was called. */
public final class CallSites {
    private static final String NOWHERE = "no line of the program";

    private static final String DATA = "dev.oriel.data.";
    private static final Pattern NOT_THE_PROGRAM =
            Pattern.compile("(java|jdk|sun|org\\.agrona)\\..*|mpi\\.[^.]*|dev\\.oriel"
                    + "(\\.(check|collective|data|datatype|failure|ffm|group|message|profile|progress|rdma|runtime"
                    + "|settings|shm|spi|tcp|tools|transport|watch|window|wire)(\\.[a-z]+)*)?\\.[^.]*");

    /** Matching a name costs more than a step of the walk, so each class is judged once. */
    private static final Map<String, Boolean> IS_PROGRAM = new ConcurrentHashMap<>();

    /** Equal sites share their strings, so a long log holds each only once. */
    private static final Map<String, Site> SITES = new ConcurrentHashMap<>();

    private CallSites() {}

    /**
     * Uses a stack trace. A {@link StackWalker} is faster once compiled, but compiling it takes the JIT a fifth of a
     * second.
     */
    public static Site here() {
        return firstOfProgram(new Throwable().getStackTrace());
    }

    public static String of(Thread thread) {
        return firstOfProgram(thread.getStackTrace()).line();
    }

    public static boolean isProgram(String className) {
        return !NOT_THE_PROGRAM.matcher(className).matches();
    }

    private static Site firstOfProgram(StackTraceElement[] frames) {
        String entry = "";
        for (StackTraceElement frame : frames) {
            if (IS_PROGRAM.computeIfAbsent(frame.getClassName(), CallSites::isProgram)) {
                return siteOf(describe(frame), entry);
            }
            entry = frame.getClassName().startsWith(DATA) ? frame.getMethodName() : entry;
        }
        return siteOf(NOWHERE, entry);
    }

    private static Site siteOf(String line, String entry) {
        return SITES.computeIfAbsent(entry.concat(line), _ -> new Site(line, entry));
    }

    private static String describe(StackTraceElement frame) {
        return Objects.requireNonNullElse(frame.getFileName(), frame.getClassName())
                .concat(":")
                .concat(Integer.toString(frame.getLineNumber()));
    }
}
