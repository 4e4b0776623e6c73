package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.bootstrap.Bootstrap;
import dev.oriel.bootstrap.Loss;
import dev.oriel.check.Checker;
import dev.oriel.group.Contexts;
import dev.oriel.group.FirstFailure;
import dev.oriel.profile.Profiler;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Unwinding;
import dev.oriel.progress.Wait;
import dev.oriel.settings.Setting;
import dev.oriel.shm.SharedMemory;
import dev.oriel.watch.WatchedCommunicator;
import dev.oriel.watch.Watcher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One rank's part in a job, from its first communicator until it leaves. */
final class Rank {
    /** Long enough for the rank whose exception began it all to print it, and for its launcher to notice. */
    private static final Duration YIELD_TO_FIRST_EXCEPTION = Duration.ofSeconds(2);

    private final Contexts contexts;
    private final Engine engine;
    private final Bootstrap bootstrap;
    private final SharedMemory status;
    private final SharedMemory.Handle jobIdentity;
    private final int eagerBytes;
    private final boolean ownsProcess;
    private final GroupCommunicator world;
    private final AtomicBoolean left = new AtomicBoolean();
    private final AtomicBoolean stopped = new AtomicBoolean();
    private volatile boolean recovered;
    private @Nullable Checker checker;
    private volatile @Nullable Profiler profiler;
    private Runnable onStop = () -> {};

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
        engine.onTick(new StatusPublisher(contexts, status.segment(), jobIdentity.pid()));
    }

    /** Comes before the first record is taken, which may be for the checker. */
    void prepareWatchers(Settings settings) {
        checker = Setting.CHECK.in(settings) ? new Checker(contexts) : null;
    }

    /** The world, as the program gets it. Collective. */
    Communicator world(Settings settings) {
        Optional<Path> folder = Setting.PROFILE.in(settings);
        profiler = folder.isPresent() ? new Profiler(world, contexts, folder.get()) : null;
        // The profile leaves out the checker's own time.
        Watcher watcher = checker == null ? profiler : profiler == null ? checker : checker.around(profiler);
        return watcher == null ? world : WatchedCommunicator.ofWorld(world, watcher);
    }

    Engine engine() {
        return engine;
    }

    Contexts contexts() {
        return contexts;
    }

    int eagerBytes() {
        return eagerBytes;
    }

    void noteRecovery() {
        recovered = true;
    }

    /** Whether the program has shrunk a communicator, and so knows how to go on without a rank. */
    boolean hasRecovered() {
        return recovered;
    }

    void reportLeftBehind(int other) {
        bootstrap.reportLoss(
                new Loss(other, "it left a communicator, and the others went on without it", Loss.Kind.LEFT_BEHIND));
    }

    /** A stack trace does not say whose it is. Where no launcher will, this rank does, unless its successor has. */
    void reportException(Throwable failure) {
        Loss loss = new Loss(engine.rank(), failure.toString(), Loss.Kind.THREW);
        if (!bootstrap.reportLoss(loss) && bootstrap.size() > 1 && engine.ownEnd() == null) {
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

    /** Closes all that is open and serves until all have left; but not for long if an exception waits to be seen. */
    void leaveJob(boolean failing) {
        if (left.getAndSet(true)) {
            return;
        }
        FirstFailure failures = new FirstFailure();
        boolean allLeft;
        try {
            allLeft = engine.locked(() -> closeAll(failures) && awaitTheOthers(failing));
        } finally {
            stop();
        }
        if (allLeft) {
            failures.attempt(bootstrap::finish);
        }
        if (ownsProcess && contexts.threwDeparture() && Unwinding.isUnderWay()) {
            LockSupport.parkNanos(YIELD_TO_FIRST_EXCEPTION.toNanos());
        }
        failures.rethrow();
    }

    /** Stops at once. To the other ranks, this one has died unless they have all left. */
    void stop() {
        if (!stopped.getAndSet(true)) {
            engine.stop();
            engine.runLocked(contexts::releaseAll);
            status.close();
            onStop.run();
            if (checker != null) {
                checker.stop();
            }
            if (profiler != null) {
                profiler.finish();
            }
        }
    }

    void onStop(Runnable action) {
        onStop = action;
    }

    private boolean closeAll(FirstFailure failures) {
        contexts.membership().beginLeaving();
        // A rank that is out of the job has been told so, and has nothing to add.
        FirstFailure errors = engine.ownEnd() == null ? failures : new FirstFailure();
        // The world has the lowest id, and goes last.
        contexts.all().reversed().forEach(context -> errors.attempt(context.handler()::close));
        return !engine.isStopped();
    }

    private boolean awaitTheOthers(boolean failing) {
        try (Wait wait = engine.await("all ranks to leave the job", -1)) {
            while (!world.context.isReleased() && !contexts.membership().allHaveLeft()) {
                if (engine.isStopped()
                        || (failing ? wait.hasLasted(Wait.UNWINDING_PATIENCE_NANOS) : wait.hidesAnException())) {
                    engine.drain();
                    contexts.membership().leave("an exception made it leave the job");
                    return false;
                }
                wait.pause();
            }
        }
        contexts.membership().announceJobEnded();
        return true;
    }
}
