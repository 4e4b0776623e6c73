package dev.oriel.window;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** The paths to one member's part, chosen once, and whether the current epoch is known to admit operations on it. */
final class Target {
    static final int CLOSED = 0;
    static final int ACTIVE = 1;
    static final int PASSIVE = 2;

    /** Passive while the lock is held solo, and closed otherwise. */
    static final int SOLO = -1;

    private static final VarHandle GATE;

    static {
        try {
            GATE = MethodHandles.lookup().findVarHandle(Target.class, "gate", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Target.gate", e);
        }
    }

    /** What is not done on mapped memory. Its mover and atomics need the engine's lock. */
    record Remote(
            Outstanding outstanding, Cells cells, @Nullable Keys keys) {}

    final int member;
    final Mover mover;
    final Atomics atomics;

    /** The memory that puts and gets copy to and from, if they are that simple. */
    final @Nullable MemorySegment mapping;

    /** Its size, or -1. */
    final long mappedBytes;

    final @Nullable MappedAtomics mappedAtomics;
    final @Nullable Remote remote;
    boolean listedAsOpen;

    // For SoloLocks.
    @Nullable
    LockQueue queue;

    boolean listedAsSolo;
    boolean heldSolo;

    // For someone who watches the job. Threads that race here lose a few counts, which is cheaper than not losing them.
    long operations;
    long bytes;

    @SuppressWarnings("UnusedVariable") // Used through GATE.
    private int gate;

    Target(int member, Mover mover, Atomics atomics, @Nullable Remote remote) {
        this.member = member;
        this.mover = mover;
        this.atomics = atomics;
        this.remote = remote;
        mapping = mover instanceof MappedMover mapped ? mapped.window() : null;
        mappedBytes = mapping == null ? -1 : mapping.byteSize();
        mappedAtomics = atomics instanceof MappedAtomics mapped ? mapped : null;
    }

    /** Needs no lock. Anything that could make an operation wrong closes the gate, so one load checks it all. */
    int gate() {
        int state = (int) GATE.getAcquire(this);
        return state != SOLO ? state : heldSolo ? PASSIVE : CLOSED;
    }

    /** Whether the gate is not closed, in one test unless the lock is solo. */
    boolean isOpen() {
        int state = (int) GATE.getAcquire(this);
        return state > CLOSED || (state == SOLO && heldSolo);
    }

    boolean offersSolo() {
        return (int) GATE.getVolatile(this) == SOLO;
    }

    void count(long movedBytes) {
        operations++;
        bytes += movedBytes;
    }

    void setGate(int state) {
        GATE.setRelease(this, state);
    }

    @Nullable
    Outstanding outstanding() {
        return remote == null ? null : remote.outstanding();
    }
}
