package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.function.LongUnaryOperator;

/** The values that the cases move, and the checks that they arrived. */
final class Data {
    private Data() {}

    /** Returns a value that differs from rank to rank and from word to word, and is never 0. */
    static long word(int rank, long index) {
        return (2 * index + 1) * 0x9E37_79B9_7F4A_7C15L + 2L * rank;
    }

    static MemorySegment fill(MemorySegment memory, int rank) {
        for (long i = 0; i < memory.byteSize() / Long.BYTES; i++) {
            memory.setAtIndex(JAVA_LONG, i, word(rank, i));
        }
        return memory;
    }

    static void expectCopy(MemorySegment memory, int fromRank) {
        expectMultiple(memory, fromRank, 1);
    }

    /** Checks that each word is the given multiple of that rank's word. */
    static void expectMultiple(MemorySegment memory, int fromRank, long times) {
        expectWords(memory, i -> word(fromRank, i) * times);
    }

    static void expectWords(MemorySegment memory, LongUnaryOperator expected) {
        for (long i = 0; i < memory.byteSize() / Long.BYTES; i++) {
            long found = memory.getAtIndex(JAVA_LONG, i);
            if (found != expected.applyAsLong(i)) {
                throw wrong("word " + i, expected.applyAsLong(i), found);
            }
        }
    }

    static void expect(String what, long expected, long found) {
        if (found != expected) {
            throw wrong(what, expected, found);
        }
    }

    private static IllegalStateException wrong(String what, long expected, long found) {
        return new IllegalStateException("wrong data: %s is %d instead of %d".formatted(what, found, expected));
    }
}
