package dev.oriel.check.race;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.check.order.Orderings;
import dev.oriel.check.order.Orderings.Key;
import dev.oriel.check.order.Orderings.Through;
import dev.oriel.memory.Buffers;
import dev.oriel.watch.Call;
import dev.oriel.watch.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What each call on one window completes, and whom it follows. */
final class WindowCalls {
    private static final Key EXCLUSIVE = Key.of(Through.EXCLUSIVE_LOCK);
    private static final Key SHARED = Key.of(Through.SHARED_LOCK);

    /** Atomic reads whose results are still to come. */
    private record Fetch(long offset, long bytes) {}

    final Audit audit;

    private final Races races;
    private final WindowMemory memory;
    private final Orderings orderings;
    private final Scope window;
    private final int self;
    private final Set<Call> held = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Fetch> fetches = new ConcurrentHashMap<>();
    /** The targets of the open start epoch whose post this rank has yet to follow. */
    private final Set<Integer> unposted = ConcurrentHashMap.newKeySet();

    /** Frees the ghosts that an array has last marked as busy. */
    volatile Runnable freeMarked = () -> {};

    WindowCalls(Races races, Audit audit, WindowMemory memory) {
        this.races = races;
        this.audit = audit;
        this.memory = memory;
        orderings = races.orderings;
        window = audit.window;
        self = window.members.rank();
    }

    <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        boolean hasPeer = window.has(call.peer) || (call.peer == Call.ALL && call.kind != Call.Kind.SIGNAL);
        return switch (call.kind) {
            case PUT, GET, ATOMIC -> window.has(call.peer) ? access(call, body) : body.get();
            case SIGNAL -> hasPeer ? signal(call, body) : body.get();
            case LOCK_EXCLUSIVE, LOCK_SHARED -> hasPeer ? lock(call, body) : body.get();
            case FLUSH -> completing(call.peer, () -> audit.flush(call.peer), body);
            case FLUSH_LOCAL -> completing(call.peer, () -> audit.flushLocal(call.peer), body);
            case FENCE, FREE -> fence(call, body);
            case POST_START -> postAndStart(call, body);
            case CLOSE_WINDOW -> {
                races.close(window);
                yield body.get();
            }
            default -> after(call, body.get());
        };
    }

    /** As closing the window does. */
    void releaseLocks() {
        List.copyOf(held).forEach(this::release);
    }

    private <T extends @Nullable Object> T after(Call call, T result) {
        switch (call.kind) {
            case AWAIT_SIGNAL ->
                races.shadows.seeSignal(window, call.tag, result instanceof Long count ? count : call.offset);
            case ATTACH -> {
                memory.add(audit, call.peer, result instanceof Long offset ? offset : 0, call.result.segment());
                if (result instanceof Long offset) {
                    races.shadows.attach(window, offset, call.result.segment());
                }
            }
            case DETACH -> {
                races.shadows.detach(window, call.offset);
                memory.remove(audit, call.offset);
            }
            case SYNC -> {
                // An array's own sync is no part of a loop that polls.
                if (call.site().entry().isEmpty()) {
                    memory.noteSync(audit);
                }
            }
            case MARK_BUSY -> {
                Runnable free = races.buffers.hold(call);
                freeMarked = free;
                call.afterEnd(_ -> free.run());
            }
            default -> {}
        }
        return result;
    }

    private <T extends @Nullable Object> T access(Call call, Supplier<T> body) {
        Touch.Kind kind = call.kind == Call.Kind.PUT
                ? Touch.Kind.PUT
                : call.kind == Call.Kind.GET
                        ? Touch.Kind.GET
                        : call.op == Op.NO_OP ? Touch.Kind.ATOMIC_READ : Touch.Kind.ATOMIC_WRITE;
        long span = call.targetType == null ? call.bytes : Long.MAX_VALUE;
        boolean mayBeFlag = kind == Touch.Kind.ATOMIC_WRITE || (kind == Touch.Kind.PUT && span <= Long.BYTES);
        long era = mayBeFlag ? audit.words.release(call.peer, call.offset, span) : Moment.NEVER;
        // The window goes first, so that a call that it refuses is not noted.
        T result = body.get();
        if (unposted.remove(call.peer)) {
            orderings.acquire(window, new int[] {call.peer}, new Key(Through.POST, self));
        }
        Runnable complete = note(call, kind, era);
        boolean fetchesAtomically = kind.isAtomic() && (call.returnsValue || call.result.bytes() > 0);
        if (fetchesAtomically) {
            fetches.merge(
                    call.peer, new Fetch(call.offset, span), (a, b) -> a.equals(b) ? a : new Fetch(0, Long.MAX_VALUE));
        }
        Runnable end = () -> {
            complete.run();
            if (fetchesAtomically) {
                audit.words.acquire(call.peer, call.offset, span);
                fetches.remove(call.peer, new Fetch(call.offset, span));
            }
        };
        if (call.returnsValue || (call.result.bytes() > 0 && Buffers.isConfined(call.result.segment()))) {
            end.run();
        } else if (call.isAsync) {
            call.afterEnd(_ -> end.run());
        }
        return result;
    }

    private Runnable note(Call call, Touch.Kind kind, long era) {
        races.buffers.check(call);
        races.noteBuffer(call, call.source, call.source.bytes(), false);
        races.noteBuffer(call, call.result, call.result.bytes(), true);
        return audit.note(call, kind, era, races.buffers.hold(call));
    }

    /** The target must hear of a signal before it can see it, so here the window comes last. */
    private <T extends @Nullable Object> T signal(Call call, Supplier<T> body) {
        long size =
                requireNonNull(call.window) instanceof DynamicWindow ? Long.MAX_VALUE : call.window.sizeOf(call.peer);
        boolean isLocked = held.stream().anyMatch(lock -> lock.peer == call.peer || lock.peer == Call.ALL);
        if (!isLocked || call.offset < 0 || call.offset > size - call.bytes) {
            return body.get();
        }
        if (call.bytes > 0) {
            var _ = note(call, Touch.Kind.PUT, Moment.NEVER);
            audit.settle();
        }
        audit.signal(call.peer, call.tag, true);
        try {
            return body.get();
        } catch (RuntimeException e) {
            audit.signal(call.peer, call.tag, false);
            throw e;
        }
    }

    private <T extends @Nullable Object> T lock(Call call, Supplier<T> body) {
        T epoch = body.get();
        boolean exclusive = call.kind == Call.Kind.LOCK_EXCLUSIVE;
        orderings.acquire(window, membersOf(call), EXCLUSIVE, exclusive ? SHARED : EXCLUSIVE);
        held.add(call);
        call.beforeEnd(() -> {
            races.settle();
            audit.flush(call.peer);
            release(call);
        });
        call.afterEnd(_ -> followFetches(call.peer));
        return epoch;
    }

    private void release(Call lock) {
        if (held.remove(lock)) {
            orderings.release(window, membersOf(lock), lock.kind == Call.Kind.LOCK_EXCLUSIVE ? EXCLUSIVE : SHARED);
        }
    }

    private int[] membersOf(Call lock) {
        return lock.isUnchecked
                ? new int[0]
                : lock.peer == Call.ALL
                        ? IntStream.range(0, window.members.size()).toArray()
                        : new int[] {lock.peer};
    }

    private <T extends @Nullable Object> T completing(int member, Runnable completion, Supplier<T> body) {
        completion.run();
        T result = body.get();
        followFetches(member);
        return result;
    }

    private <T extends @Nullable Object> T fence(Call call, Supplier<T> body) {
        audit.flush(Call.ALL);
        List<IndexOutOfBoundsException> misses = new ArrayList<>();
        List<T> result = new ArrayList<>();
        try {
            orderings
                    .meet(window, false, () -> {
                        try {
                            result.add(body.get());
                        } catch (IndexOutOfBoundsException miss) {
                            // The fence has taken place all the same.
                            misses.add(miss);
                        }
                    })
                    .run();
            fetches.clear();
            races.shadows.forgetBefore(window, races.clock.now());
        } finally {
            if (call.kind == Call.Kind.FREE) {
                races.close(window);
            }
        }
        if (!misses.isEmpty()) {
            throw misses.getFirst();
        }
        return result.getFirst();
    }

    private <T extends @Nullable Object> T postAndStart(Call call, Supplier<T> body) {
        int[] own = {self};
        if (call.origins.length > 0) {
            orderings.release(window, own, keysOf(Through.POST, call.origins));
        }
        T epoch = body.get();
        IntStream.of(call.targets).forEach(unposted::add);
        if (call.targets.length > 0) {
            call.beforeEnd(() -> {
                races.settle();
                audit.flush(Call.ALL);
                orderings.release(window, call.targets, new Key(Through.COMPLETE, self));
            });
        }
        call.afterEnd(_ -> {
            // The end of a start epoch has waited for the posts that no operation did.
            orderings.acquire(
                    window, IntStream.of(call.targets).filter(unposted::remove).toArray(), new Key(Through.POST, self));
            orderings.acquire(window, own, keysOf(Through.COMPLETE, call.origins));
            followFetches(call.targets.length > 0 ? Call.ALL : Communicator.NO_RANK);
        });
        return epoch;
    }

    private void followFetches(int member) {
        for (int each : member == Call.ALL ? List.copyOf(fetches.keySet()) : List.of(member)) {
            Fetch fetch = fetches.remove(each);
            if (fetch != null) {
                audit.words.acquire(each, fetch.offset, fetch.bytes);
            }
        }
    }

    private static Key[] keysOf(Through through, int[] members) {
        return IntStream.of(members)
                .mapToObj(member -> new Key(through, member))
                .toArray(Key[]::new);
    }
}
