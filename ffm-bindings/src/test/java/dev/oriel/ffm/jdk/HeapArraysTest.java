package dev.oriel.ffm.jdk;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.DoubleBuffer;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeapArraysTest {
    @Test
    void theClassOfASegmentTellsTheTypeOfItsArray() {
        Map.of(
                        ValueLayout.JAVA_SHORT, MemorySegment.ofArray(new short[4]),
                        ValueLayout.JAVA_CHAR, MemorySegment.ofArray(new char[4]),
                        ValueLayout.JAVA_INT, MemorySegment.ofArray(new int[4]),
                        ValueLayout.JAVA_LONG, MemorySegment.ofArray(new long[4]),
                        ValueLayout.JAVA_FLOAT, MemorySegment.ofArray(new float[4]),
                        ValueLayout.JAVA_DOUBLE, MemorySegment.ofBuffer(DoubleBuffer.allocate(4)))
                .forEach((element, segment) -> {
                    assertEquals(element, HeapArrays.elementOf(segment));
                    assertEquals(
                            element, HeapArrays.elementOf(segment.asSlice(1).asReadOnly()));
                });
    }

    @Test
    void bytesAndNativeMemoryMayHoldAnything() {
        assertNull(HeapArrays.elementOf(MemorySegment.ofArray(new byte[4])));
        assertNull(HeapArrays.elementOf(Arena.ofAuto().allocate(4)));
    }
}
