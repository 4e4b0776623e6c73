package dev.oriel.conformance;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** More threads within a rank, whose failures become the rank's. The job's deadline covers them. */
public final class Threads {
    private Threads() {}

    /** Work on another thread. */
    public record Running(Thread thread, FutureTask<Void> outcome) {
        /** Waits for the work to end, and rethrows what it threw. */
        public void join() {
            try {
                outcome.get();
            } catch (ExecutionException e) {
                throw Job.unchecked(e.getCause());
            } catch (InterruptedException e) {
                throw new AssertionError("interrupted while waiting for " + thread, e);
            }
        }
    }

    public static Running start(Executable work) {
        return start(Thread.ofPlatform().daemon(), work);
    }

    public static Running start(Thread.Builder kind, Executable work) {
        FutureTask<Void> outcome = new FutureTask<>(() -> {
            try {
                work.execute();
                return null;
            } catch (Throwable failure) {
                throw Job.unchecked(failure);
            }
        });
        return new Running(kind.start(outcome), outcome);
    }

    /** Runs work on so many threads at once, each with its number, and waits for all. */
    public static void inParallel(Thread.Builder kind, int threads, ThrowingConsumer<Integer> work) {
        List<Running> all = IntStream.range(0, threads)
                .mapToObj(number -> start(kind, () -> work.accept(number)))
                .toList();
        all.forEach(Running::join);
    }

    /** Gives the other ranks and threads time to do what they must not. No test may need this to pass. */
    public static void dawdle() throws InterruptedException {
        Thread.sleep(Scale.up(Duration.ofMillis(25)));
    }
}
