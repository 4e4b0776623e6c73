package dev.oriel.ffm.linux;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.oriel.ffm.libc.Linux;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReserveTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void aReleaseThatRunsOutOfHeapIsFinishedByTheNext(int failingClose) {
        List<Integer> closed = new ArrayList<>();
        Reserve reserve = new Reserve(descriptor -> {
            Linux.close(descriptor);
            closed.add(descriptor);
            if (closed.size() == failingClose) {
                throw new OutOfMemoryError();
            }
        });
        reserve.keep(2);

        reserve.release();
        assertEquals(failingClose, closed.size());
        reserve.refill();
        reserve.release();

        assertEquals(4, closed.size());
        assertEquals(4, Set.copyOf(closed).size());
        assertFalse(reserve.spendDescriptor());
    }
}
