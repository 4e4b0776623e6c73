package dev.oriel.ffm.libc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LinuxTest {
    /** The JVM handles it, and does nothing. */
    private static final int SIGPIPE = 13;

    /** The signals stand for a profiler's. Kernels since mid-2024 do not let them interrupt a reservation. */
    @Test
    void aLargeReservationEndsUnderSteadySignals() throws InterruptedException {
        long bytes = (256 << 20) + 1;
        long reserver = Libc.callLong("pthread_self");
        int file = Linux.createMemoryFile("test");
        CompletableFuture<Boolean> inTime =
                new CompletableFuture<Boolean>().completeOnTimeout(false, 30, TimeUnit.SECONDS);
        Thread profiler = Thread.ofPlatform().start(() -> {
            while (!inTime.isDone()) {
                Libc.callInt("pthread_kill", reserver, SIGPIPE);
                Libc.callInt("usleep", 20_000);
            }
        });
        try {
            Linux.reserve(file, 4096, bytes);
            assertTrue(inTime.complete(true), "it ended only once the signals had stopped");
            assertEquals(4096 + bytes, Linux.sizeOf(file));
        } finally {
            inTime.complete(false);
            profiler.join();
            Linux.close(file);
        }
    }

    @Test
    void aReservationThatCannotSucceedThrowsItsCause() {
        assertTrue(assertThrows(Errno.class, () -> Linux.reserve(-1, 0, 8 << 20))
                .getMessage()
                .startsWith("fallocate: "));
    }

    @Test
    void aFunctionThatTheLibraryLacksNamesTheVersionNeeded() {
        assertEquals(
                "this host's C library has no memfd_create_v2. Oriel needs glibc 2.27 or later",
                assertThrows(UnsupportedOperationException.class, () -> Libc.callInt("memfd_create_v2"))
                        .getMessage());
    }
}
