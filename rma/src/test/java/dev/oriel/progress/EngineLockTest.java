package dev.oriel.progress;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class EngineLockTest {
    private final EngineLock lock = new EngineLock(Scheduler.SYSTEM);
    private final Error overflow = new StackOverflowError();

    @Test
    void aHolderThatHadNoRoomToUnlockGivesTheLockUpWithItsFailure() throws InterruptedException {
        lock.lock().failure = overflow;
        assertTrue(contender().join(Duration.ofSeconds(30)));
        assertSame(overflow, lock.inner.failure);
    }

    @Tag("slow")
    @Test
    void aFailureElsewhereTakesTheLockFromNoOne() throws InterruptedException {
        Section outermost = lock.lock();
        lock.lock().failure = overflow;
        Thread contender = contender();
        assertFalse(contender.join(Duration.ofSeconds(3)));
        lock.unlock(outermost);
        assertTrue(contender.join(Duration.ofSeconds(30)));
    }

    private Thread contender() {
        return Thread.ofPlatform().daemon().start(() -> lock.unlock(lock.lock()));
    }
}
