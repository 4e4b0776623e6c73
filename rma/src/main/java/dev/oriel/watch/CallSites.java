package dev.oriel.watch;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the line of the program from which Oriel was called. */
public final class CallSites {
    private static final String NOWHERE = "no line of the program";
    private static final String DATA = "dev.oriel.data.";
    private static final Pattern NOT_THE_PROGRAM = Pattern.compile("(java|jdk|sun|org\\.agrona)\\..*|dev\\.oriel"
            + "(\\.(bootstrap|check|collective|data|datatype|ffm|group|memory|message|profile|progress|rdma|runtime"
            + "|shm|tcp|watch|window|wire)(\\.[a-z]+)*)?\\.[^.]*");

    /** Matching a name costs more than a step of the walk, so each class is judged once. */
    private static final ClassValue<Boolean> IS_PROGRAM = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isProgram(type.getName());
        }
    };

    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    /** An instruction. Finding its line costs more than the whole walk. */
    private record Place(String type, String method, String descriptor, int index, String entry) {}

    private static final Map<Place, Site> SITES = new ConcurrentHashMap<>();

    private CallSites() {}

    public static Site here() {
        return WALKER.walk(CallSites::firstOfProgram);
    }

    public static String of(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .filter(frame -> isProgram(frame.getClassName()))
                .findFirst()
                .map(CallSites::describe)
                .orElse(NOWHERE);
    }

    public static boolean isProgram(String className) {
        return !NOT_THE_PROGRAM.matcher(className).matches();
    }

    private static Site firstOfProgram(Stream<StackWalker.StackFrame> frames) {
        StackWalker.StackFrame[] entry = {null};
        StackWalker.StackFrame frame = frames.filter(each -> {
                    entry[0] = each.getClassName().startsWith(DATA) ? each : entry[0];
                    return IS_PROGRAM.get(each.getDeclaringClass());
                })
                .findFirst()
                .orElse(null);
        String entryName = entry[0] == null ? "" : entry[0].getMethodName();
        if (frame == null) {
            return new Site(NOWHERE, entryName);
        }
        return SITES.computeIfAbsent(
                new Place(
                        frame.getClassName(),
                        frame.getMethodName(),
                        frame.getDescriptor(),
                        frame.getByteCodeIndex(),
                        entryName),
                _ -> new Site(describe(frame.toStackTraceElement()), entryName));
    }

    private static String describe(StackTraceElement frame) {
        return Objects.requireNonNullElse(frame.getFileName(), frame.getClassName()) + ":" + frame.getLineNumber();
    }
}
