package dev.oriel.conformance;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** The ways to make a window, behind one shape, so that a test can go through all of them. */
public enum WindowKind {
    ALLOCATED,
    EXPOSED,
    DYNAMIC;

    /**
     * A window with the same number of zeroed bytes on each rank. Closing it does not wait for other ranks.
     *
     * @param local this rank's bytes
     * @param bases the offset of each rank's bytes
     */
    public record Opened(Window window, MemorySegment local, List<Long> bases, Arena arena) implements AutoCloseable {
        public long base(int rank) {
            return bases.get(rank);
        }

        @Override
        public void close() {
            try (arena) {
                window.close();
            }
        }
    }

    /** Collective. */
    @SuppressWarnings("MustBeClosedChecker") // The result owns the arena.
    public Opened open(Communicator members, long bytes, WindowOption... options) {
        Arena arena = Arena.ofShared();
        List<Long> zero = Collections.nCopies(members.size(), 0L);
        if (this == ALLOCATED) {
            Window window = members.allocate(bytes, options);
            return new Opened(window, window.local(), zero, arena);
        }
        MemorySegment memory = arena.allocate(bytes, Long.BYTES);
        if (this == EXPOSED) {
            return new Opened(members.expose(memory, options), memory, zero, arena);
        }
        DynamicWindow window = members.dynamic(options);
        MemorySegment bases = Data.zeros(8L * members.size());
        members.allGather(Data.longs(window.attach(memory)), bases);
        return new Opened(
                window, memory, Arrays.stream(bases.toArray(JAVA_LONG)).boxed().toList(), arena);
    }

    /** Returns each kind in turn, as the round grows. */
    public static WindowKind inTurn(int round) {
        List<WindowKind> kinds = List.of(values());
        return kinds.get(round % kinds.size());
    }

    /** Runs a test on a window of each kind, and frees it. Collective. */
    public static void forEach(Communicator members, long bytes, Consumer<Opened> test, WindowOption... options) {
        for (WindowKind kind : values()) {
            try (Opened opened = kind.open(members, bytes, options)) {
                test.accept(opened);
                opened.window().free();
            } catch (AssertionError wrong) {
                throw new AssertionError("on a window that is " + kind + ": " + wrong.getMessage(), wrong);
            }
        }
    }
}
