package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Settings;
import dev.oriel.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;

/**
 * Uses Oriel in many ways at once, as a large program does. The JIT's profiles of the library's call sites then hold
 * every kind of window, route, segment and datatype, instead of the one that a case uses.
 */
final class Pollution {
    private static final int WORDS = 64;
    private static final long BYTES = WORDS * Long.BYTES;

    /** With the loops inside it, enough to take each call past the thresholds at which HotSpot profiles it. */
    private static final int ROUNDS = 40;

    private static final Datatype LONG = Datatype.of(JAVA_LONG);
    private static final List<Datatype> TYPES = List.of(
            LONG.repeat(WORDS),
            Datatype.vector(WORDS, 1, 2, LONG),
            Datatype.indexed(new long[] {WORDS - 4, 4}, new long[] {8, 0}, LONG),
            Datatype.subarray(new long[] {8, 16}, new long[] {8, 8}, new long[] {0, 4}, LONG));

    private Pollution() {}

    /** Collective. Jobs of threads inside each rank bring in the routes that this job does not take. */
    static void apply(Communicator world) {
        for (String transport : List.of("shm", "tcp")) {
            Oriel.runLocal(2, Settings.defaults().with("transport", transport), Pollution::exercise);
        }
        exercise(world);
    }

    private static void exercise(Communicator ranks) {
        try (Arena registered = ranks.newArena();
                Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            List<MemorySegment> segments = List.of(
                    registered.allocate(JAVA_LONG, WORDS),
                    confined.allocate(JAVA_LONG, WORDS),
                    shared.allocate(JAVA_LONG, WORDS),
                    Arena.ofAuto().allocate(JAVA_LONG, WORDS),
                    mapFile(shared),
                    MemorySegment.ofArray(new long[WORDS]),
                    MemorySegment.ofArray(new byte[(int) BYTES]));
            List<WindowKind.Opened> windows = Arrays.stream(WindowKind.values())
                    .map(kind -> kind.open(ranks, registered, 4 * BYTES * ranks.size()))
                    .toList();
            for (int round = 0; round < ROUNDS; round++) {
                for (WindowKind.Opened opened : windows) {
                    exercise(ranks, opened, segments, TYPES.get(round % TYPES.size()));
                }
            }
            windows.forEach(opened -> opened.window().free());
        }
    }

    private static void exercise(
            Communicator ranks, WindowKind.Opened opened, List<MemorySegment> segments, Datatype type) {
        Window window = opened.window();
        int next = (ranks.rank() + 1) % ranks.size();
        int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
        long ownOffset = 4 * BYTES * ranks.rank();
        try (var _ = window.lockAll()) {
            for (int target : new int[] {ranks.rank(), next}) {
                for (MemorySegment segment : segments) {
                    transfer(window, target, opened.bases()[target] + ownOffset, segment, type);
                }
            }
        }
        long offset = opened.bases()[next] + ownOffset;
        MemorySegment source = segments.getFirst();
        ranks.barrier();
        try (var _ = window.lockExclusive(next)) {
            window.put(next, offset, source);
        }
        window.fence();
        window.put(next, offset, source);
        window.fence(Assertion.NO_SUCCEED);
        try (var _ = window.exchange(previous, next)) {
            window.put(next, offset, source);
        }
        ranks.barrier();
    }

    private static void transfer(Window window, int target, long offset, MemorySegment segment, Datatype type) {
        long second = offset + 2 * BYTES;
        window.put(target, offset, type, segment);
        window.put(target, second, segment.asSlice(0, Long.BYTES));
        window.put(target, second + BYTES, segment);
        window.flush(target);
        window.accumulate(target, offset, type, segment, Op.MAX);
        window.accumulate(target, second, segment, JAVA_LONG, Op.SUM);
        window.flush(target);
        window.get(target, offset, type, segment);
        long old = window.fetchAndOp(target, second, JAVA_LONG, 1L, Op.SUM);
        window.flush(target);
        window.get(target, offset, segment);
        window.compareAndExchange(target, second, JAVA_LONG, old + 1, old);
        window.flush(target);
    }

    private static MemorySegment mapFile(Arena arena) {
        try (FileChannel file = FileChannel.open(
                Files.createTempFile("oriel-bench", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            return file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES, arena);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
