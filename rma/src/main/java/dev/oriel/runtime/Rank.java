package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.failure.LossReporter;
import dev.oriel.ffm.jdk.Unwinding;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.ffm.pmi.Loss;
import dev.oriel.group.Contexts;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One rank's part in a job, from its first communicator until it has shut down. */
final class Rank {
    /** A rank whose exception only reports another's departure waits this long, so that the cause is printed first. */
    private static final Duration YIELD_TO_FIRST_EXCEPTION = Duration.ofSeconds(2);

    final Contexts contexts;
    final int eagerBytes;

    /** Whether the program has shrunk a communicator, and so knows how to go on without a rank. */
    volatile boolean hasRecovered;

    private final Engine engine;
    private final Bootstrap bootstrap;
    private final SharedMemory status;
    private final SharedMemory.Handle jobIdentity;
    private final boolean ownsProcess;
    private final GroupCommunicator world;
    private final AtomicBoolean left = new AtomicBoolean();
    private final AtomicBoolean stopped = new AtomicBoolean();
    private @Nullable Tools tools;
    Runnable onShutDown = () -> {};

    Rank(
            Contexts contexts,
            Bootstrap bootstrap,
            SharedMemory status,
            SharedMemory.Handle jobIdentity,
            int eagerBytes,
            boolean ownsProcess) {
        this.contexts = contexts;
        engine = contexts.engine();
        this.bootstrap = bootstrap;
        this.status = status;
        this.jobIdentity = jobIdentity;
        this.eagerBytes = eagerBytes;
        this.ownsProcess = ownsProcess;
        world = new GroupCommunicator(
                this, Contexts.WORLD_ID, contexts.membership().job());
    }

    void startTools(@Nullable Tools installed, Settings settings) {
        tools = installed;
        if (tools != null) {
            tools.start(contexts, settings, status.segment(), jobIdentity.pid());
        }
    }

    /** The world, as the program gets it. Collective. */
    Communicator world() {
        return tools == null ? world : tools.wrap(world);
    }

    void reportLeftBehind(int other) {
        bootstrap.reportLoss(
                new Loss(other, "it left a communicator, and the others went on without it", Loss.Kind.LEFT_BEHIND));
    }

    /** Names this rank as the one that threw. It prints that itself, unless the launcher or its successor does. */
    void reportException(Throwable failure) {
        Loss loss = new Loss(engine.rank(), failure.toString(), Loss.Kind.THREW);
        if (!bootstrap.reportLoss(loss) && bootstrap.size() > 1 && engine.causeOfStop() == null) {
            LossReporter.print(loss);
        }
    }

    boolean isInJobOf(Rank other) {
        return jobIdentity.equals(other.jobIdentity);
    }

    void abort(int exitStatus) {
        bootstrap.abort(exitStatus);
        throw new OrielException("Rank " + engine.rank() + " aborted the job with status " + exitStatus);
    }

    /**
     * Closes all that is open, and serves until all ranks have left. It waits only briefly if the program has thrown.
     */
    void finish(boolean failing) {
        if (left.getAndSet(true)) {
            return;
        }
        FirstFailure failures = new FirstFailure();
        boolean allLeft;
        try {
            allLeft = engine.locked(() -> closeAll(failures) && awaitTheOthers(failing));
        } finally {
            shutDown();
        }
        if (allLeft) {
            failures.attempt(bootstrap::finish);
        }
        if (ownsProcess && contexts.threwDeparture() && Unwinding.isUnderWay()) {
            LockSupport.parkNanos(YIELD_TO_FIRST_EXCEPTION.toNanos());
        }
        failures.rethrow();
    }

    /** Shuts down at once. Unless all ranks have left the world, the others take this one for dead. */
    void shutDown() {
        if (!stopped.getAndSet(true)) {
            engine.shutDown();
            engine.runLocked(contexts::releaseAll);
            status.close();
            onShutDown.run();
            if (tools != null) {
                tools.stop();
            }
        }
    }

    private boolean closeAll(FirstFailure failures) {
        contexts.membership().noteFinished();
        // The program of a rank that has stopped knows that already, so errors from closing are dropped.
        FirstFailure errors = engine.causeOfStop() == null ? failures : new FirstFailure();
        // The world has the lowest id, and goes last.
        contexts.all().reversed().forEach(context -> errors.attempt(context.handler()::close));
        return !engine.isHalted();
    }

    private boolean awaitTheOthers(boolean failing) {
        try (Wait wait = engine.await("all ranks to leave the job", -1)) {
            while (!world.context.isReleased() && !contexts.membership().hasJobEnded()) {
                if (engine.isHalted()
                        || (failing ? wait.hasLasted(Wait.UNWINDING_PATIENCE_NANOS) : wait.hidesAnException())) {
                    engine.drain();
                    contexts.membership().stopSelf("it stopped because of an exception");
                    return false;
                }
                wait.pause();
            }
        }
        contexts.membership().announceJobEnded();
        return true;
    }
}
