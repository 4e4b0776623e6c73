package dev.oriel.check;

import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the line of the program from which Oriel was called. */
final class CallSites {
    private static final Pattern NOT_THE_PROGRAM = Pattern.compile(
            "(java|jdk)\\..*|dev\\.oriel(\\.(check|collective|data|group|message|progress|runtime|window|wire)(\\.[a-z]+)*)?\\.[^.]*");

    /** Matching a name costs more than a step of the walk, so each class is judged once. */
    private static final ClassValue<Boolean> IS_PROGRAM = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isProgram(type.getName());
        }
    };

    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private CallSites() {}

    /** Equal lines give the same string, so a long log holds each only once. */
    static String here() {
        return describe(WALKER.walk(frames -> frames.filter(frame -> IS_PROGRAM.get(frame.getDeclaringClass()))
                        .findFirst()
                        .map(StackWalker.StackFrame::toStackTraceElement)))
                .intern();
    }

    static String of(Thread thread) {
        return describe(Stream.of(thread.getStackTrace())
                .filter(frame -> isProgram(frame.getClassName()))
                .findFirst());
    }

    private static boolean isProgram(String className) {
        return !NOT_THE_PROGRAM.matcher(className).matches();
    }

    private static String describe(Optional<StackTraceElement> frame) {
        return frame.map(at ->
                        Objects.requireNonNullElse(at.getFileName(), at.getClassName()) + ":" + at.getLineNumber())
                .orElse("no line of the program");
    }
}
