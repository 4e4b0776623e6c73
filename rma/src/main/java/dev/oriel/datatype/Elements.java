package dev.oriel.datatype;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemoryLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds elements and remembers the last few, so that a loop allocates nothing. Safe for any number of threads. */
public final class Elements {
    private static final int REMEMBERED = 8;

    private record Known(@Nullable MemoryLayout layout, Element element) {}

    private final Known[] known = new Known[REMEMBERED];
    private int next;

    public Elements() {
        Arrays.fill(known, new Known(JAVA_DOUBLE, Element.DOUBLE));
    }

    /** Throws {@link IllegalArgumentException} if the layout is too large or not in native byte order. */
    @SuppressWarnings("ReferenceEquality") // Comparing layouts costs more than a miss.
    public Element of(MemoryLayout layout) {
        requireNonNull(layout, "element");
        for (Known entry : known) {
            if (entry.layout() == layout) {
                return entry.element();
            }
        }
        return remember(layout, Element.of(layout));
    }

    /** Throws if no element has this code. */
    public Element fromCode(int code) {
        for (Known entry : known) {
            if (entry.element().code() == code) {
                return entry.element();
            }
        }
        return remember(null, Element.fromCode(code));
    }

    private Element remember(@Nullable MemoryLayout layout, Element element) {
        known[next++ & (REMEMBERED - 1)] = new Known(layout, element);
        return element;
    }
}
