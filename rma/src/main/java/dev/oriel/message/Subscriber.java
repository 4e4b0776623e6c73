package dev.oriel.message;

import dev.oriel.Message;
import dev.oriel.Subscription;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.progress.Wait;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A standing receive, and the thread that runs its handler. Queued messages keep their credit, which bounds the queue.
 *
 * <p>Handlers that send to each other could each wait for the next to make room. In such a circle, each has a message
 * from another handler in its own queue. A handler in that state is <i>awaited</i>, and does not wait for a receiver.
 */
final class Subscriber implements Subscription {
    private final PointToPoint calls;
    private final TagSpace space;
    private final Engine engine;
    private final Receive standing;
    private final Consumer<Message> handler;
    private final ArrayDeque<UnexpectedMessage> queue = new ArrayDeque<>();
    private final Thread thread;
    private volatile boolean cancelled;
    private int queuedByHandlers;
    private boolean isHandling;

    private final class HandlerThread extends Thread {
        HandlerThread() {
            super(Subscriber.this::run, "oriel-subscriber-" + engine.rank());
            setDaemon(true);
        }

        Subscriber subscriber() {
            return Subscriber.this;
        }
    }

    private Subscriber(PointToPoint calls, Messages messages, Consumer<Message> handler) {
        this.calls = calls;
        this.handler = handler;
        space = messages.programSpace;
        engine = space.context.engine();
        standing = new Receive(messages, space);
        thread = new HandlerThread();
    }

    /** The subscriber whose handler is the caller, if there is one. */
    static @Nullable Subscriber current() {
        return Thread.currentThread() instanceof HandlerThread own ? own.subscriber() : null;
    }

    boolean isAwaited() {
        return queuedByHandlers > 0;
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
        subscriber.standing.prepare("subscribe", rank, tag, MemorySegment.NULL, 0, null, 0);
        space.matcher.takeAll(rank, tag).forEach(subscriber::add);
        subscriber.standing.post();
        subscriber.thread.start();
        return subscriber;
    }

    void add(UnexpectedMessage unexpected) {
        queue.add(unexpected);
        queuedByHandlers += unexpected.isFromHandler ? 1 : 0;
        LockSupport.unpark(thread);
    }

    void cancel() {
        cancelled = true;
        standing.withdraw(null);
        space.restore(queue);
        queue.clear();
        LockSupport.unpark(thread);
    }

    /** Takes no more messages, and waits until those in the queue are handled. Called as the communicator closes. */
    void finish(Wait wait) {
        standing.withdraw(null);
        while (!cancelled
                && !space.context.isRevoked()
                && (isHandling || !queue.isEmpty())
                && current() != this
                && !engine.isHalted()
                && !wait.hidesAnException()
                && !isStuckInACall()) {
            wait.pauseBriefly();
        }
        cancel();
    }

    /** Takes the lock. It waits for a handler that is running, unless that is the caller. */
    @Override
    public void close() {
        engine.runLocked(this::cancel);
        if (!Thread.currentThread().equals(thread)) {
            Scheduler.SYSTEM.join(thread);
        }
    }

    /** The handler may be waiting for a rank that is closing too, or for what only this closing will end. */
    private boolean isStuckInACall() {
        return engine.waits().current().stream()
                .anyMatch(call -> thread.equals(call.thread()) && call.hasLasted(Wait.UNWINDING_PATIENCE_NANOS));
    }

    private void run() {
        try {
            while (handleNext()) {}
        } finally {
            // If an error ends this thread, the messages must not queue for it for ever.
            engine.runLocked(this::cancel);
        }
    }

    /** Returns false once the subscription has ended. */
    private boolean handleNext() {
        Message message = null;
        try (Arena arena = Arena.ofConfined()) {
            message = engine.locked(() -> receiveNext(arena));
            if (message == null) {
                return false;
            }
            handler.accept(message);
        } catch (PointToPoint.NoRoomException e) {
            // The message is back in the queue, and would fail again at once.
            engine.log(Level.ERROR, "has no memory for a message, and ends its subscription", e.error);
            return false;
        } catch (Exception | AssertionError e) {
            String which = message == null ? "a message" : message.status().toString();
            engine.log(cancelled ? Level.DEBUG : Level.ERROR, "failed to handle " + which + ", and goes on", e);
        }
        return true;
    }

    private @Nullable Message receiveNext(Arena arena) {
        isHandling = false;
        while (queue.isEmpty() && !cancelled) {
            // A handler may have left the flag set, which would turn this into a spin.
            var _ = Thread.interrupted();
            engine.unlocked(LockSupport::park);
        }
        if (cancelled || engine.isHalted()) {
            return null;
        }
        isHandling = true;
        UnexpectedMessage next = queue.remove();
        queuedByHandlers -= next.isFromHandler ? 1 : 0;
        return calls.receive(next, arena);
    }

    private static boolean overlap(int first, int second) {
        return first < 0 || second < 0 || first == second;
    }
}
