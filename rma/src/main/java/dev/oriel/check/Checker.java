package dev.oriel.check;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.Status;
import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.Orderings;
import dev.oriel.check.order.PostOffice;
import dev.oriel.check.race.Races;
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

/** One rank's checks, which all its communicators and windows share. Closing its world throws if anything was found. */
public final class Checker implements Watcher {
    private final Findings findings;
    private final Threads threads;
    private final Orderings orderings;
    private final Races races;
    private final Mail mail;
    private final AtomicInteger failedCalls = new AtomicInteger();
    private final IntSupplier failures;

    /** Called with the engine's lock before it takes any record, on the thread that joins the job. */
    public Checker(Contexts contexts) {
        Engine engine = contexts.engine();
        findings = new Findings(engine);
        PostOffice post = new PostOffice(contexts);
        Clock clock = new Clock(engine.rank(), engine.topology().size());
        failures = () -> failedCalls.get() + post.deaths();
        threads = new Deadlocks(contexts, post, findings).activity();
        orderings = new Orderings(post, clock);
        races = new Races(post, clock, orderings, findings, failures);
        mail = new Mail(post, clock, findings, threads::hasMoreThreads);
    }

    @Override
    public <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        var _ = call.site();
        races.settle();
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
                return usingBuffers(call, () -> mail.watch(call, body));
            }
            case PROBE -> {
                T result = body.get();
                mail.onProbed(call, result);
                return result;
            }
            case COLLECTIVE -> {
                return usingBuffers(call, () -> collective(call, body));
            }
            case LOCK_EXCLUSIVE, LOCK_SHARED -> {
                Lock lock = new Lock(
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
            case CLOSE_COMMUNICATOR -> orderings.close(call.scope);
            case FREE, CLOSE_WINDOW -> threads.releaseAll(call.scope.id);
            default -> {}
        }
        if (call.name.equals("subscribe")) {
            threads.noteAnotherThread();
        }
        return races.watch(call, body);
    }

    /** Each collective begins by comparing all members' calls, so each orders them all. */
    private <T extends @Nullable Object> T collective(Call call, Supplier<T> body) {
        List<T> result = new ArrayList<>();
        Runnable follow = orderings.meet(
                call.scope, call.name.equals("agree") || call.name.equals("shrink"), () -> result.add(body.get()));
        if (call.isAsync) {
            call.afterEnd(_ -> follow.run());
        } else {
            follow.run();
        }
        if (call.created != null) {
            races.open(call.created, requireNonNull(call.window), call.name.equals("allocate"));
        }
        return result.getFirst();
    }

    /** A source counts as read when the call starts, and a result as written when it ends. */
    private <T extends @Nullable Object> T usingBuffers(Call call, Supplier<T> body) {
        boolean moves = call.kind == Call.Kind.COLLECTIVE
                || call.peer != Communicator.NO_RANK
                || call.from != Communicator.NO_RANK;
        if (!moves) {
            return body.get();
        }
        races.buffers.check(call);
        races.noteBuffer(call, call.source, call.source.bytes(), false);
        races.settle();
        T result = body.get();
        if (call.isAsync) {
            Runnable free = races.buffers.hold(call);
            call.afterEnd(status -> {
                free.run();
                noteResult(call, status);
            });
        } else {
            noteResult(call, Mail.statusOf(result));
        }
        return result;
    }

    private void noteResult(Call call, @Nullable Status status) {
        long received = status == null ? 0 : Math.min(status.bytes(), call.result.bytes());
        races.noteBuffer(call, call.result, call.kind == Call.Kind.COLLECTIVE ? call.result.bytes() : received, true);
    }

    private <T extends @Nullable Object> T leave(Supplier<T> body) {
        races.closeAll();
        mail.flush();
        threads.beginLeaving();
        try (findings) {
            T result = body.get();
            if (failures.getAsInt() == 0) {
                mail.warnOfUnreceived();
            }
            return result;
        }
    }
}
