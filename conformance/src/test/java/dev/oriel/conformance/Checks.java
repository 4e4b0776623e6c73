package dev.oriel.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.OrielException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.function.Executable;

/** Assertions beyond JUnit's. Those that wait end at the job's deadline, which interrupts them. */
public final class Checks {
    private Checks() {}

    public static void assertMentions(Throwable thrown, Object... parts) {
        for (Object part : parts) {
            assertTrue(thrown.getMessage().contains(part.toString()), () -> "no \"" + part + "\" in: " + thrown);
        }
    }

    public static void eventually(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            assertFalse(Thread.currentThread().isInterrupted(), "the condition never came true");
            LockSupport.parkNanos(100_000);
        }
    }

    /** Repeats a call until news that is on its way makes it throw. */
    public static <T extends Throwable> T assertEventuallyThrows(Class<T> type, Runnable call) {
        return assertThrows(
                type,
                () -> eventually(() -> {
                    call.run();
                    return false;
                }));
    }

    /** Asserts that an interrupt ends a wait with a plain {@link OrielException}, and that the flag is kept. */
    public static void assertInterruptible(Executable wait) throws InterruptedException {
        Threads.Running waiter = Threads.start(() -> {
            assertEquals(
                    OrielException.class,
                    assertThrows(OrielException.class, wait).getClass());
            assertTrue(Thread.interrupted(), "the flag is kept");
        });
        Threads.dawdle();
        waiter.thread().interrupt();
        waiter.join();
    }
}
