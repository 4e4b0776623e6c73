package dev.oriel.check;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.check.EpochLogs.EpochId;
import dev.oriel.check.EpochLogs.Log;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What one rank has done on one window. It is told of an operation once the window has accepted it, and of a flush or
 * the end of an epoch beforehand, while nothing but the program can have changed a source. Ranks are the window's.
 */
final class Audit {
    private final Checker checker;
    private final Communicator communicator;
    private final long windowId;
    private final String windowSite = CallSites.here();
    private final int self;
    private final Map<Integer, Unfinished> unfinished = new HashMap<>();

    /** By target, the accesses of the open epoch, unless that is passive: no one knows what else falls into those. */
    private final Map<Integer, List<Touch>> logged = new HashMap<>();

    private final Map<Integer, Long> startsByTarget = new HashMap<>();
    private final Map<Integer, Long> postsByOrigin = new HashMap<>();
    private long fences;
    private int locks;

    Audit(Checker checker, Communicator communicator, long windowId) {
        this.checker = checker;
        this.communicator = communicator;
        this.windowId = windowId;
        self = inJob(communicator.rank());
    }

    /** Returns what to do when the operation's own request completes. */
    Runnable note(Operation operation) {
        if (operation.target == Communicator.NO_RANK) {
            return () -> {};
        }
        String site = CallSites.here();
        Touch access = new Touch(self, operation.kind, site, operation.footprint.ranges(), operation.fetches);
        access.done = operation.done;
        String noun = operation.kind == Touch.Kind.PUT ? "a put" : "an accumulate";
        BusySource source = BusySource.watch(operation.source, operation.sourceType, noun, site);
        synchronized (this) {
            Unfinished earlier = unfinished.computeIfAbsent(operation.target, _ -> new Unfinished(checker.findings()));
            earlier.add(access, source).ifPresent(conflict -> report(conflict, inJob(operation.target)));
            if (locks == 0) {
                logged.computeIfAbsent(operation.target, _ -> new ArrayList<>()).add(access);
            }
            return () -> {
                synchronized (this) {
                    earlier.completeLocally(access, source);
                }
            };
        }
    }

    synchronized void flush(int target) {
        ifAny(unfinished.remove(target), Unfinished::releaseSources);
    }

    synchronized void flushAll() {
        unfinished.values().forEach(Unfinished::releaseSources);
        unfinished.clear();
    }

    synchronized void flushLocal(int target) {
        ifAny(unfinished.get(target), Unfinished::completeLocally);
    }

    synchronized void flushLocalAll() {
        unfinished.values().forEach(Unfinished::completeLocally);
    }

    synchronized void signal(int target) {
        ifAny(unfinished.get(target), Unfinished::completeWrites);
    }

    void fence(Runnable fence) {
        EpochId epoch = fenceEpoch();
        deliverLogs(_ -> epoch);
        try {
            fence.run();
        } catch (IndexOutOfBoundsException miss) {
            // The fence has taken place all the same.
            afterFence(epoch);
            throw miss;
        }
        afterFence(epoch);
    }

    private void afterFence(EpochId epoch) {
        synchronized (this) {
            fences++;
        }
        judge(List.of(epoch));
    }

    /** Notes a start, and returns what to do before its epoch is closed. */
    synchronized Runnable started(int[] targets) {
        members(targets).forEach(target -> startsByTarget.merge(target, 1L, Long::sum));
        return () -> deliverLogs(target -> new EpochId(windowId, self, startsByTarget.getOrDefault(target, 0L)));
    }

    /** Notes a post, and returns what to do after its exposure has ended. */
    synchronized Runnable posted(int[] origins) {
        List<EpochId> epoch = members(origins)
                .mapToObj(origin -> new EpochId(windowId, inJob(origin), postsByOrigin.merge(origin, 1L, Long::sum)))
                .toList();
        return () -> judge(epoch);
    }

    /** Takes a lock on a target, or on {@link Lock#ALL}, and follows it until its epoch is closed. */
    Epoch lock(int target, boolean exclusive, Supplier<Epoch> locker) {
        if (target == Communicator.NO_RANK) {
            return locker.get();
        }
        Lock lock = new Lock(windowId, target, exclusive, CallSites.here());
        Epoch epoch = checker.activity().acquire(lock, locker);
        synchronized (this) {
            locks++;
        }
        return new CheckedEpoch(epoch, () -> unlock(lock), () -> {});
    }

    void close() {
        flushAll();
        synchronized (this) {
            logged.clear();
        }
        checker.logs().forget(windowId);
        checker.activity().releaseAll(windowId);
    }

    private synchronized void unlock(Lock lock) {
        locks--;
        checker.activity().release(lock);
        if (lock.target() == Lock.ALL) {
            flushAll();
        } else {
            flush(lock.target());
        }
    }

    private synchronized EpochId fenceEpoch() {
        return new EpochId(windowId, EpochLogs.EVERYONE, fences);
    }

    private void deliverLogs(IntFunction<EpochId> epochOfTarget) {
        Map<Integer, Log> logs = new HashMap<>();
        synchronized (this) {
            flushAll();
            logged.forEach(
                    (target, accesses) -> logs.put(inJob(target), new Log(epochOfTarget.apply(target), accesses)));
            logged.clear();
        }
        checker.logs().deliver(logs, communicator::isRevoked);
    }

    private void judge(List<EpochId> epoch) {
        checker.logs().judge(epoch, conflict -> report(conflict, self));
    }

    private void report(Conflict conflict, int target) {
        checker.findings().report(conflict.cause(), () -> conflict.describe(target, windowSite));
    }

    private int inJob(int member) {
        return checker.rankInJob(communicator, member);
    }

    private static IntStream members(int[] group) {
        return IntStream.of(group)
                .filter(member -> member != Communicator.NO_RANK)
                .distinct();
    }

    private static void ifAny(@Nullable Unfinished operations, Consumer<Unfinished> action) {
        if (operations != null) {
            action.accept(operations);
        }
    }
}
