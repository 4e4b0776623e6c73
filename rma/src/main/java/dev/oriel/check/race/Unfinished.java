package dev.oriel.check.race;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One origin's accesses to one target, until that has been told of them. */
final class Unfinished {
    /** An operation, with what ends its use of the program's buffers. */
    static final class Operation {
        final Touch access;
        final boolean fetches;
        final Runnable freeBuffers;

        Operation(Touch access, boolean fetches, Runnable freeBuffers) {
            this.access = access;
            this.fetches = fetches;
            this.freeBuffers = freeBuffers;
        }
    }

    private final TouchMap underWay = new TouchMap();
    private final Set<Operation> withBuffers = new LinkedHashSet<>();
    private final List<Touch> puts = new ArrayList<>();
    /** In order. */
    private final ArrayDeque<Touch> atomics = new ArrayDeque<>();

    private List<Touch> complete = new ArrayList<>();
    private long ranges;

    /** Whether the target has accesses that only a signal has followed. */
    boolean hasSignalled;

    /** Reports its conflicts with this origin's earlier operations. */
    void add(Operation operation, Consumer<Conflict> reporter) {
        Touch access = operation.access;
        underWay.findConflicts(access, _ -> true, _ -> false, reporter);
        underWay.add(access);
        withBuffers.add(operation);
        ranges += access.ranges.length / 2;
        if (access.kind().isAtomic()) {
            atomics.add(access);
        } else if (!operation.fetches) {
            puts.add(access);
        }
    }

    void addPlain(Touch access) {
        complete.add(access);
        ranges += access.ranges.length / 2;
    }

    /** How much it holds. */
    long ranges() {
        return ranges;
    }

    /** At least how many operations it holds. */
    int operations() {
        return Math.max(withBuffers.size(), puts.size() + atomics.size());
    }

    /** Its source is free and its result has arrived, but what it wrote may not be visible yet. */
    void completeLocally(Operation operation) {
        if (!withBuffers.remove(operation)) {
            return;
        }
        operation.freeBuffers.run();
        Touch access = operation.access;
        if (access.kind() == Touch.Kind.GET) {
            finish(access);
        }
        // Atomic calls keep their order, so those before one that has answered are over too.
        while (operation.fetches && !access.done) {
            finish(atomics.remove());
        }
    }

    void completeLocally() {
        List.copyOf(withBuffers).forEach(this::completeLocally);
    }

    void completeAll() {
        completeLocally();
        complete.addAll(takeWrites());
        underWay.clear();
    }

    /** Hands over what a signal is about to follow. The program may learn from an answer to it that they have landed. */
    List<Touch> takeWrites() {
        withBuffers.stream().filter(operation -> !operation.fetches).toList().forEach(this::completeLocally);
        List<Touch> writes = new ArrayList<>(puts);
        writes.addAll(atomics);
        writes.forEach(this::forget);
        puts.clear();
        atomics.clear();
        return writes;
    }

    List<Touch> takeComplete() {
        List<Touch> taken = complete;
        complete = new ArrayList<>();
        taken.forEach(access -> ranges -= access.kind().isPlain() ? access.ranges.length / 2 : 0);
        return taken;
    }

    private void finish(Touch access) {
        forget(access);
        complete.add(access);
    }

    private void forget(Touch access) {
        access.done = true;
        underWay.remove(access);
        ranges -= access.ranges.length / 2;
    }
}
