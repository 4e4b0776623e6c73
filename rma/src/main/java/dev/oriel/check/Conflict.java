package dev.oriel.check;

import java.util.HashSet;
import java.util.List;

/** Two accesses to the bytes from {@code start} up to but not including {@code end}, in no certain order. */
record Conflict(Touch first, Touch second, long start, long end) {
    /** Equal for conflicts between the same two lines. */
    Object cause() {
        return new HashSet<>(List.of(first.site, second.site));
    }

    String describe(int target, String windowSite) {
        String cure = first.origin == second.origin
                ? "Nothing completes the first before the second: flush or end the epoch between them"
                : "They are in one epoch: end it between them, or make both atomic";
        return "a race on bytes %d to %d of rank %d, in the window created at %s:\n    %s\n    %s\n  %s"
                .formatted(start, end - 1, target, windowSite, first, second, cure);
    }
}
