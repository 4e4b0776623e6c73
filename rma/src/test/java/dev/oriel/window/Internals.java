package dev.oriel.window;

import dev.oriel.Window;
import dev.oriel.window.path.Path;

/** Lets tests in other packages reach beneath a window. */
public final class Internals {
    private Internals() {}

    /** The target must have been used before. */
    public static Path pathTo(Window window, int target) {
        return ((RmaWindow) window).handler.targets.table[target].path;
    }
}
