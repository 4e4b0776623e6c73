package dev.oriel.conformance;

import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** The whole range of a window's operations, for rules that hold for each. */
public final class Operations {
    private Operations() {}

    /** Returns one call of each form, on at most 8 bytes. */
    public static List<Executable> all(Window window, int rank, long offset) {
        Datatype type = Datatype.of(JAVA_LONG);
        MemorySegment source = longs(1);
        MemorySegment result = zeros(8);
        return List.of(
                () -> window.put(rank, offset, source),
                () -> window.put(rank, offset, type, source),
                () -> window.put(rank, offset, type, source, type),
                () -> window.get(rank, offset, result),
                () -> window.get(rank, offset, type, result),
                () -> window.get(rank, offset, type, result, type),
                () -> window.accumulate(rank, offset, source, JAVA_LONG, Op.SUM),
                () -> window.accumulate(rank, offset, type, source, Op.SUM),
                () -> window.accumulate(rank, offset, type, source, type, Op.SUM),
                () -> window.getAccumulate(rank, offset, source, result, JAVA_LONG, Op.SUM),
                () -> window.getAccumulate(rank, offset, type, source, result, Op.SUM),
                () -> window.getAccumulate(rank, offset, type, source, type, result, type, Op.SUM),
                () -> window.putAsync(rank, offset, source),
                () -> window.getAsync(rank, offset, result),
                () -> window.accumulateAsync(rank, offset, source, JAVA_LONG, Op.SUM),
                () -> window.getAccumulateAsync(rank, offset, source, result, JAVA_LONG, Op.SUM),
                () -> window.put(rank, offset, JAVA_LONG, 1),
                () -> window.put(rank, offset, JAVA_INT, 1),
                () -> window.put(rank, offset, JAVA_DOUBLE, 1),
                () -> window.get(rank, offset, JAVA_LONG),
                () -> window.get(rank, offset, JAVA_INT),
                () -> window.get(rank, offset, JAVA_DOUBLE),
                () -> window.accumulate(rank, offset, JAVA_LONG, 1, Op.SUM),
                () -> window.accumulate(rank, offset, JAVA_INT, 1, Op.SUM),
                () -> window.accumulate(rank, offset, JAVA_DOUBLE, 1, Op.SUM),
                () -> window.fetchAndOp(rank, offset, JAVA_LONG, 1, Op.SUM),
                () -> window.fetchAndOp(rank, offset, JAVA_INT, 1, Op.SUM),
                () -> window.fetchAndOp(rank, offset, JAVA_DOUBLE, 1, Op.SUM),
                () -> window.compareAndExchange(rank, offset, JAVA_LONG, 0, 1),
                () -> window.compareAndExchange(rank, offset, JAVA_INT, 0, 1));
    }

    /** Asserts that every form of operation on a rank throws. */
    public static void assertAllThrow(Class<? extends Throwable> type, Window window, int rank) {
        List<Executable> calls = all(window, rank, 0);
        for (int i = 0; i < calls.size(); i++) {
            assertThrows(type, calls.get(i), "form " + i);
        }
    }
}
