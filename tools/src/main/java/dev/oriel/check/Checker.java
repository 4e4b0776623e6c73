package dev.oriel.check;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.Status;
import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.HappensBefore;
import dev.oriel.check.order.VectorClock;
import dev.oriel.check.race.RaceDetector;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.watch.Call;
import dev.oriel.watch.Watcher;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One rank's checker, shared by all its communicators and windows. Closing the world throws if it has found anything.
 */
public final class Checker implements Watcher {
    private final Findings findings;
    private final ThreadActivity threads;
    private final HappensBefore happensBefore;
    private final RaceDetector races;
    private final MessageClocks messages;
    private final AtomicInteger failedCalls = new AtomicInteger();
    private final IntSupplier failures;

    /** Called on the thread that joins the job, with the engine's lock held, before the engine handles any record. */
    public Checker(Contexts contexts) {
        Engine engine = contexts.engine();
        findings = new Findings(engine);
        ControlMessages control = new ControlMessages(contexts);
        VectorClock clock = new VectorClock(engine.rank(), engine.topology().size());
        failures = () -> failedCalls.get() + control.deaths();
        threads = new DeadlockDetector(contexts, control, findings).activity();
        happensBefore = new HappensBefore(control, clock);
        races = new RaceDetector(control, clock, happensBefore, findings, failures);
        messages = new MessageClocks(control, clock, findings, threads::hasMoreThreads);
    }

    @Override
    public <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        var _ = call.site();
        races.reportPlainAccesses();
        try {
            return dispatch(call, body);
        } catch (RankFailedException | RankLeftException | RevokedException e) {
            failedCalls.incrementAndGet();
            races.onFailure(call);
            throw e;
        }
    }

    /** Called once the rank has stopped, whether or not it closed its world. */
    public void stop() {
        races.stop();
    }

    private <T extends @Nullable Object> T dispatch(Call call, Supplier<T> body) {
        switch (call.kind) {
            case MESSAGE, DELIVERY -> {
                return withBuffers(call, () -> messages.watch(call, body));
            }
            case PROBE -> {
                T result = body.get();
                messages.onProbed(call, result);
                return result;
            }
            case COLLECTIVE -> {
                return withBuffers(call, () -> collective(call, body));
            }
            case LOCK_EXCLUSIVE, LOCK_SHARED -> {
                WindowLock lock = new WindowLock(
                        call.scope.id,
                        call.peer,
                        call.kind == Call.Kind.LOCK_EXCLUSIVE,
                        call.site().line());
                call.beforeEnd(() -> threads.release(lock));
                return call.peer == Communicator.NO_RANK
                        ? body.get()
                        : races.watch(call, () -> threads.acquire(lock, body));
            }
            case CLOSE_WORLD -> {
                return leave(body);
            }
            case CLOSE_COMMUNICATOR -> happensBefore.close(call.scope);
            case FREE, CLOSE_WINDOW -> threads.releaseAll(call.scope.id);
            default -> {}
        }
        if (call.name.equals("subscribe")) {
            threads.noteAnotherThread();
        }
        return races.watch(call, body);
    }

    /** Every collective orders all members, even a broadcast, since each begins by comparing all members' arguments. */
    private <T extends @Nullable Object> T collective(Call call, Supplier<T> body) {
        List<T> result = new ArrayList<>();
        Runnable acquire = happensBefore.aroundCollective(
                call.scope, call.name.equals("agree") || call.name.equals("shrink"), () -> result.add(body.get()));
        if (call.isAsync) {
            call.afterEnd(_ -> acquire.run());
        } else {
            acquire.run();
        }
        if (call.created != null) {
            races.open(call.created, requireNonNull(call.window), call.name.equals("allocate"));
        }
        return result.getFirst();
    }

    /** A source counts as read when the call starts, and a result as written when it ends. */
    private <T extends @Nullable Object> T withBuffers(Call call, Supplier<T> body) {
        boolean moves = call.kind == Call.Kind.COLLECTIVE
                || call.peer != Communicator.NO_RANK
                || call.from != Communicator.NO_RANK;
        if (!moves) {
            return body.get();
        }
        races.buffers.check(call);
        races.noteBuffer(call, call.source, call.source.bytes(), false);
        races.reportPlainAccesses();
        T result = body.get();
        if (call.isAsync) {
            Runnable free = races.buffers.hold(call);
            call.afterEnd(status -> {
                free.run();
                noteResult(call, status);
            });
        } else {
            noteResult(call, MessageClocks.statusOf(result));
        }
        return result;
    }

    private void noteResult(Call call, @Nullable Status status) {
        long received = status == null ? 0 : Math.min(status.bytes(), call.result.bytes());
        races.noteBuffer(call, call.result, call.kind == Call.Kind.COLLECTIVE ? call.result.bytes() : received, true);
    }

    private <T extends @Nullable Object> T leave(Supplier<T> body) {
        races.closeAll();
        messages.flush();
        threads.noteFinished();
        try (findings) {
            T result = body.get();
            if (failures.getAsInt() == 0) {
                messages.warnOfUnreceived();
            }
            return result;
        }
    }
}
