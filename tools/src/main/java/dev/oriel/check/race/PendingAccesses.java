package dev.oriel.check.race;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One origin's accesses to one target that have not yet been reported to that target. */
final class PendingAccesses {
    /** An operation, with the action that marks its buffers as free. */
    static final class Operation {
        final Access access;
        final boolean fetches;
        final Runnable freeBuffers;

        Operation(Access access, boolean fetches, Runnable freeBuffers) {
            this.access = access;
            this.fetches = fetches;
            this.freeBuffers = freeBuffers;
        }
    }

    private final AccessMap underWay = new AccessMap();
    private final Set<Operation> withBuffers = new LinkedHashSet<>();
    private final List<Access> puts = new ArrayList<>();
    /** In the order of the calls. */
    private final ArrayDeque<Access> atomics = new ArrayDeque<>();

    private List<Access> complete = new ArrayList<>();
    private long ranges;

    /** Whether the target knows of writes that a signal has followed, but no flush yet. */
    boolean hasSignalled;

    /** Adds an operation, and reports its conflicts with this origin's earlier ones. */
    void add(Operation operation, Consumer<Conflict> reporter) {
        Access access = operation.access;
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

    void addPlain(Access access) {
        complete.add(access);
        ranges += access.ranges.length / 2;
    }

    /** The number of byte ranges that it holds. */
    long ranges() {
        return ranges;
    }

    /** A lower bound on the number of operations that it holds. */
    int operations() {
        return Math.max(withBuffers.size(), puts.size() + atomics.size());
    }

    /** Notes that an operation's source is free and its result has arrived. What it wrote may not be visible yet. */
    void completeLocally(Operation operation) {
        if (!withBuffers.remove(operation)) {
            return;
        }
        operation.freeBuffers.run();
        Access access = operation.access;
        if (access.kind() == Access.Kind.GET) {
            finish(access);
        }
        // Atomic calls apply in order, so once one has returned a value, the earlier ones are complete too.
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

    /**
     * Removes and returns the writes that a signal or a flush is about to complete. Their sources count as free, since
     * the program may learn from a reply to the signal that they have arrived.
     */
    List<Access> takeWrites() {
        withBuffers.stream().filter(operation -> !operation.fetches).toList().forEach(this::completeLocally);
        List<Access> writes = new ArrayList<>(puts);
        writes.addAll(atomics);
        writes.forEach(this::forget);
        puts.clear();
        atomics.clear();
        return writes;
    }

    List<Access> takeComplete() {
        List<Access> taken = complete;
        complete = new ArrayList<>();
        taken.forEach(access -> ranges -= access.kind().isPlain() ? access.ranges.length / 2 : 0);
        return taken;
    }

    private void finish(Access access) {
        forget(access);
        complete.add(access);
    }

    private void forget(Access access) {
        access.done = true;
        underWay.remove(access);
        ranges -= access.ranges.length / 2;
    }
}
