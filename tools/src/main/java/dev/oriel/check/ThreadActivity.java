package dev.oriel.check;

import static java.util.Objects.requireNonNull;

import dev.oriel.failure.Membership;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import dev.oriel.watch.CallSites;
import dev.oriel.watch.Digests;
import dev.oriel.wire.Channel;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What this rank's threads are doing, as far as that bears on a deadlock. */
final class ThreadActivity {
    private static final long LONG_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Engine engine;
    private final Membership membership;
    private final Thread firstThread = Thread.currentThread();
    private final Queue<WindowLock> wanted = new ConcurrentLinkedQueue<>();
    private final Queue<WindowLock> held = new ConcurrentLinkedQueue<>();
    private volatile boolean hasMoreThreads;
    private volatile boolean leaving;

    /**
     * Notices each thread that the rank's first thread creates. Listing the JVM's threads would not do, since under
     * runLocal they belong to several ranks.
     */
    @SuppressWarnings("ThreadLocalUsage") // One for each rank.
    private final ThreadLocal<Boolean> childThreadHook = new InheritableThreadLocal<>() {
        @Override
        protected Boolean childValue(Boolean parentValue) {
            noteAnotherThread();
            return parentValue;
        }
    };

    ThreadActivity(Contexts contexts) {
        engine = contexts.engine();
        membership = contexts.membership();
        childThreadHook.set(true);
    }

    void noteAnotherThread() {
        hasMoreThreads = true;
    }

    boolean hasMoreThreads() {
        return hasMoreThreads || !Thread.currentThread().equals(firstThread);
    }

    void noteFinished() {
        leaving = true;
        childThreadHook.remove();
    }

    <T extends @Nullable Object> T acquire(WindowLock lock, Supplier<T> locker) {
        wanted.add(lock);
        try {
            T epoch = locker.get();
            held.add(lock);
            return epoch;
        } finally {
            wanted.remove(lock);
        }
    }

    void release(WindowLock lock) {
        held.remove(lock);
    }

    void releaseAll(long window) {
        held.removeIf(lock -> lock.window() == window);
    }

    /**
     * Describes this rank if it has been waiting for a while, and only other ranks' programs can end the wait. Needs
     * the engine's lock.
     */
    Optional<BlockedRank> blocked(long recordsTaken) {
        List<Wait> waits = engine.waits().current();
        long progress = recordsTaken;
        for (Wait wait : waits) {
            if (wait.hasDeadline() || !wait.hasLasted(LONG_WAIT_NANOS) || wait.thread() == null) {
                return Optional.empty();
            }
            progress = Digests.mix(progress, wait.startNanos());
        }
        // A helper thread runs an asynchronous collective. Its wait does not mean that the program is blocked.
        waits = waits.stream()
                .filter(wait -> !engine.helpers().contains(requireNonNull(wait.thread())))
                .toList();
        if (waits.isEmpty()) {
            return Optional.empty();
        }
        for (Channel channel : engine.channels().all()) {
            if (!channel.isConnected() && !membership.isDead(channel.rank())) {
                return Optional.empty();
            }
            // A NIC moves data without records, so count its completions too. Those after busyUntil are only for
            // heartbeats and control messages.
            DirectLink link = channel.directLink();
            if (link != null) {
                progress = Digests.mix(progress, link.busyUntil() + Math.min(link.completed(), link.busyUntil()));
            }
        }
        Wait wait = waits.getFirst();
        Thread thread = requireNonNull(wait.thread());
        boolean certain = leaving || (waits.size() == 1 && thread.equals(firstThread) && !mayHaveMoreThreads());
        return Optional.of(new BlockedRank(
                engine.rank(),
                progress,
                certain,
                wait.whatInFull(),
                wait.rank(),
                CallSites.of(thread),
                List.copyOf(wanted),
                List.copyOf(held)));
    }

    /**
     * Makes the waiting threads throw, unless this rank only waits for the others to leave the job. Needs the engine's
     * lock.
     */
    void breakWaits(String cause) {
        if (!leaving) {
            engine.waits().current().forEach(wait -> wait.breakOff(cause));
        }
    }

    private boolean mayHaveMoreThreads() {
        // The common pool's threads inherit no thread-local values, so their creation goes unnoticed.
        ForkJoinPool pool = ForkJoinPool.commonPool();
        return hasMoreThreads || !pool.isQuiescent() || pool.getDelayedTaskCount() > 0;
    }
}
