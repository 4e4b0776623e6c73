package dev.oriel.bench;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Where a window's memory comes from. */
enum WindowKind {
    ALLOCATE,
    LONG_ATOMICS,
    EXPOSE,
    DYNAMIC;

    /**
     * A window with the same amount of zeroed memory on each rank.
     *
     * @param bases by rank, the offset of that memory's first byte
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Opened(Window window, MemorySegment memory, long[] bases) {}

    /** Collective. The arena must outlive the window. */
    Opened open(Communicator ranks, Arena arena, long bytes) {
        long[] zeroes = new long[ranks.size()];
        return switch (this) {
            case ALLOCATE -> opened(ranks.allocate(bytes), zeroes);
            case LONG_ATOMICS -> opened(ranks.allocate(bytes, WindowOption.LONG_ATOMICS), zeroes);
            case EXPOSE -> opened(ranks.expose(Trial.pages(arena, bytes)), zeroes);
            case DYNAMIC -> {
                DynamicWindow window = ranks.dynamic();
                MemorySegment memory = Trial.pages(arena, bytes);
                long[] bases = new long[ranks.size()];
                ranks.allGather(
                        MemorySegment.ofArray(new long[] {window.attach(memory)}), MemorySegment.ofArray(bases));
                yield new Opened(window, memory, bases);
            }
        };
    }

    private static Opened opened(Window window, long[] bases) {
        return new Opened(window, window.local(), bases);
    }

    @Override
    public String toString() {
        return Units.spell(this);
    }
}
