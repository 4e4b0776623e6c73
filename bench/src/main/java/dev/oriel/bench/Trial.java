package dev.oriel.bench;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Window;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What one rank needs to set up a case at one size. It closes all that it hands out. */
final class Trial implements AutoCloseable {
    /** The rank that issues the operations of a one-way case, and that is timed. */
    static final int ORIGIN = 0;

    static final int TARGET = 1;

    private static final long MIN_WINDOW_BYTES = 4 << 20;
    private static final long PAGE_BYTES = 4096;
    private static final int MAX_BURST = 64;
    private static final long MAX_BURST_BYTES = 8 << 20;

    private final Communicator ranks;
    private final Arena arena;
    private final long bytes;
    private final int burst;
    private final Sync sync;
    private final WindowKind kind;
    private final List<Epoch> held = new ArrayList<>();
    private final Consumer<String> remarks;
    private final List<Runnable> closings = new ArrayList<>();
    private final List<Window> windows = new ArrayList<>();

    Trial(Communicator ranks, Benchmark benchmark, long bytes, Sync sync, WindowKind kind, Consumer<String> remarks) {
        this.remarks = remarks;
        this.ranks = ranks;
        this.bytes = bytes;
        this.sync = sync;
        this.kind = benchmark.has(Benchmark.Trait.CHOSEN_WINDOW) ? kind : WindowKind.ALLOCATE;
        burst = benchmark.has(Benchmark.Trait.BURST) ? Math.clamp(MAX_BURST_BYTES / bytes, 1, MAX_BURST) : 1;
        arena = ranks.newArena();
    }

    static MemorySegment pages(Arena arena, long bytes) {
        return arena.allocate(bytes, PAGE_BYTES);
    }

    Communicator ranks() {
        return ranks;
    }

    boolean isOrigin() {
        return ranks.rank() == ORIGIN;
    }

    int peer() {
        return isOrigin() ? TARGET : ORIGIN;
    }

    /** The size of one operation. */
    long bytes() {
        return bytes;
    }

    /** The operations in one step, each with memory of its own. */
    int burst() {
        return burst;
    }

    long burstBytes() {
        return burst * bytes;
    }

    Sync sync() {
        return sync;
    }

    /** Collective. */
    WindowKind.Opened openWindow() {
        WindowKind.Opened opened = kind.open(ranks, arena, Math.max(MIN_WINDOW_BYTES, burstBytes()));
        own(opened.window());
        return opened;
    }

    /** Zeroed memory for one step. */
    MemorySegment buffer() {
        return pages(arena, burstBytes());
    }

    /** As {@link #buffer}, in a Java array. */
    MemorySegment array() {
        return MemorySegment.ofArray(new long[Math.toIntExact(burstBytes() / Long.BYTES)]);
    }

    /** Zeroed memory for one operation of each rank. */
    MemorySegment blocks() {
        return pages(arena, bytes * ranks.size());
    }

    GlobalArray own(GlobalArray array) {
        atEnd(array::close);
        return array;
    }

    Window own(Window window) {
        windows.add(window);
        return window;
    }

    /** Runs when the trial closes, before whatever was given earlier. */
    void atEnd(Runnable closing) {
        closings.add(closing);
    }

    /** Adds a note, which is printed under the case's row. */
    void remark(String text) {
        remarks.accept(text);
    }

    /** This rank's data for one step. */
    MemorySegment source() {
        return Data.fill(buffer(), ranks.rank());
    }

    /** Cuts a step's memory into one piece per operation, ahead of the timed loop. */
    MemorySegment[] pieces(MemorySegment memory) {
        return IntStream.range(0, burst)
                .mapToObj(i -> memory.asSlice(i * bytes, bytes))
                .toArray(MemorySegment[]::new);
    }

    /** Keeps something open until the last step has run. */
    void hold(Epoch epoch) {
        held.add(epoch);
    }

    /** Makes everything that any rank has stored or sent visible to every rank. Collective. */
    void settle() {
        windows.forEach(Window::sync);
        ranks.barrier();
        windows.forEach(Window::sync);
    }

    void release() {
        held.forEach(Epoch::close);
        held.clear();
    }

    @Override
    public void close() {
        try (arena) {
            release();
            windows.forEach(Window::close);
            closings.reversed().forEach(Runnable::run);
        }
    }
}
