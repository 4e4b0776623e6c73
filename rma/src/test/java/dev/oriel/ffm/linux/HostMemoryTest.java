package dev.oriel.ffm.linux;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.oriel.Oriel;
import dev.oriel.OutOfResourcesException;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HostMemoryTest {
    private static final int RANKS = 12;
    private static final long PART_BYTES = 2 << 20;

    @Test
    @Timeout(60)
    void ranksMayShareOutNearlyAllThatIsAvailable() {
        LongSupplier real = HostMemory.availableBytes;
        long before = parts();
        HostMemory.availableBytes = () -> RANKS * PART_BYTES * 100 / 95 - (parts() - before) * PART_BYTES;
        try {
            Oriel.runLocal(RANKS, world -> {
                // The last to look would find the others' parts gone from what is available.
                assertThrows(OutOfResourcesException.class, () -> world.allocate(PART_BYTES * 11 / 10));
                try (var window = world.allocate(PART_BYTES)) {
                    assertEquals(PART_BYTES, window.local().byteSize());
                }
            });
        } finally {
            HostMemory.availableBytes = real;
        }
    }

    private static long parts() {
        return SharedMemory.madeBy(ProcessHandle.current().pid(), "window", 0).size();
    }
}
