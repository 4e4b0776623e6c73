package dev.oriel.check.race;

import dev.oriel.watch.Scope;
import java.util.HashSet;
import java.util.List;

/** Two accesses to the bytes from {@code start} up to but not including {@code end}, in no certain order. */
record Conflict(Access first, Access second, long start, long end) {
    private static final String ARRAY = "the array";

    /** Names a window for {@link #describe}. */
    static String nameOf(Scope window) {
        return (window.site.entry().equals("create") ? ARRAY : "the window") + " created at " + window.site.line();
    }

    /** A key that is equal for all conflicts between the same two source lines. */
    Object cause() {
        return new HashSet<>(List.of(first.line, second.line));
    }

    String describe(int target, String window) {
        Conflict inOrder =
                second.startsBefore(first) && !second.kind().isPlain() ? new Conflict(second, first, start, end) : this;
        return "a race on bytes %d to %d of rank %d, in %s:\n    %s\n    %s\n  %s"
                .formatted(start, end - 1, target, window, inOrder.first, inOrder.second, inOrder.cure(window));
    }

    private String cure(String window) {
        if (first.kind().isAtomic() && second.kind().isAtomic()) {
            return "Atomic calls on the same bytes must agree in their element and its alignment";
        }
        if (window.startsWith(ARRAY)) {
            return "Nothing orders them: call the array's sync() between them";
        }
        if (first.startsBefore(second) && !first.kind().isPlain()) {
            return "Nothing completes the first before the second: flush or end the epoch between them";
        }
        return "Nothing orders them: put a fence between them, or a flush and then a message or a collective;"
                + " or give each an exclusive lock; or make both atomic";
    }
}
