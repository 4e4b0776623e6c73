package dev.oriel.conformance.check;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Op;
import dev.oriel.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** What a rank has at hand in a case of {@link RaceBench}: a window of ten ints, and two buffers of one. */
final class Stage {
    final Communicator world;
    final Window window;
    final MemorySegment own;
    final MemorySegment value;
    final MemorySegment other;

    Stage(Communicator world) {
        this.world = world;
        window = world.allocate(10 * Integer.BYTES);
        own = window.local();
        // A confined buffer is free when its call returns, where one of MPI's stays busy.
        value = Arena.ofAuto().allocate(JAVA_INT).fill((byte) 1);
        other = Arena.ofAuto().allocate(JAVA_INT);
    }

    void on(int rank, Runnable action) {
        if (world.rank() == rank) {
            action.run();
        }
    }

    void fenced(Runnable action) {
        window.fence();
        action.run();
        window.fence();
    }

    void within(Epoch epoch, Runnable action) {
        try (epoch) {
            action.run();
        }
    }

    void shared(Runnable action) {
        within(window.lockShared(1), action);
    }

    void exclusive(Runnable action) {
        within(window.lockExclusive(1), action);
    }

    void all(Runnable action) {
        within(window.lockAll(), action);
    }

    // On the first int of rank 1

    void put() {
        window.put(1, 0, value);
    }

    void get() {
        window.get(1, 0, value);
    }

    void add() {
        window.accumulate(1, 0, value, JAVA_INT, Op.SUM);
    }

    void fetchAndAdd(MemorySegment operand, MemorySegment result) {
        window.getAccumulate(1, 0, operand, result, JAVA_INT, Op.SUM);
    }

    void getAndAdd() {
        fetchAndAdd(value, other);
    }

    void readAtomically() {
        window.getAccumulate(1, 0, MemorySegment.NULL, value, JAVA_INT, Op.NO_OP);
    }

    void fetchAndOp() {
        window.fetchAndOp(1, 0, JAVA_INT, 1, Op.SUM);
    }

    void compareAndExchange() {
        window.compareAndExchange(1, 0, JAVA_INT, 0, 1);
    }

    // On this rank's memory

    int load() {
        return own.get(JAVA_INT, 0);
    }

    void store() {
        own.set(JAVA_INT, 0, 42);
    }

    int loadValue() {
        return value.get(JAVA_INT, 0);
    }

    void storeValue() {
        value.set(JAVA_INT, 0, 42);
    }
}
