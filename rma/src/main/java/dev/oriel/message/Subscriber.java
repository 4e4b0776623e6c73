package dev.oriel.message;

import dev.oriel.Message;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A standing receive, and the thread that runs its handler. Its queue holds the senders' credit, which bounds it. */
final class Subscriber implements Subscription {
    private final PointToPoint calls;
    private final TagSpace space;
    private final Engine engine;
    private final Receive standing;
    private final Consumer<Message> handler;
    private final ArrayDeque<UnexpectedMessage> queue = new ArrayDeque<>();
    private final Thread thread;
    private boolean cancelled;

    private Subscriber(PointToPoint calls, Messages messages, Consumer<Message> handler) {
        this.calls = calls;
        this.handler = handler;
        space = messages.programSpace;
        engine = space.context.engine();
        standing = new Receive(messages, space);
        thread = Thread.ofPlatform()
                .daemon()
                .name("oriel-subscriber-" + engine.rank())
                .unstarted(this::run);
    }

    static Subscriber start(PointToPoint calls, Messages messages, int rank, int tag, Consumer<Message> handler) {
        TagSpace space = messages.programSpace;
        for (Receive other : space.matcher.receives()) {
            if (other.subscriber != null && overlap(other.peer, rank) && overlap(other.tag, tag)) {
                throw new IllegalStateException(space.context.cannot("subscribe")
                        + "an open subscription could match the same messages. Close it, or use another tag");
            }
        }
        Subscriber subscriber = new Subscriber(calls, messages, handler);
        subscriber.standing.subscriber = subscriber;
        subscriber.standing.describe("subscribe", rank, tag, MemorySegment.NULL, 0, null, 0);
        subscriber.queue.addAll(space.matcher.takeAll(rank, tag));
        subscriber.standing.post();
        subscriber.thread.start();
        return subscriber;
    }

    void add(UnexpectedMessage unexpected) {
        queue.add(unexpected);
        LockSupport.unpark(thread);
    }

    void cancel() {
        cancelled = true;
        standing.withdraw(null);
        space.restore(queue);
        queue.clear();
        LockSupport.unpark(thread);
    }

    /** Takes the lock. It waits for a handler that is running, unless that is the caller. */
    @Override
    public void close() {
        engine.runLocked(this::cancel);
        if (!Thread.currentThread().equals(thread)) {
            Scheduler.SYSTEM.join(thread);
        }
    }

    private void run() {
        try {
            engine.runLocked(this::serve);
        } finally {
            // If an error ends this thread, the messages must not queue for it for ever.
            engine.runLocked(this::cancel);
        }
    }

    private void serve() {
        while (!cancelled) {
            UnexpectedMessage unexpected = queue.poll();
            if (unexpected == null) {
                // A handler may have left the flag set, which would turn this into a spin.
                var _ = Thread.interrupted();
                engine.unlocked(LockSupport::park);
            } else {
                handle(unexpected);
            }
        }
    }

    private void handle(UnexpectedMessage unexpected) {
        Status status = unexpected.status();
        try (Arena arena = Arena.ofConfined()) {
            Message message = calls.receive(unexpected, arena);
            try {
                engine.unlocked(() -> handler.accept(message));
            } catch (Error e) {
                engine.excuse(e);
                throw e;
            }
        } catch (OutOfMemoryError e) {
            if (!engine.isExcused(e)) {
                throw e;
            }
            // The message is back in the queue, and would fail again at once.
            engine.log(Level.ERROR, "has no memory for " + status + ", and ends its subscription", e);
            cancel();
        } catch (Exception | AssertionError e) {
            engine.log(cancelled ? Level.DEBUG : Level.ERROR, "failed to handle " + status + ", and goes on", e);
        }
    }

    private static boolean overlap(int first, int second) {
        return first < 0 || second < 0 || first == second;
    }
}
