package dev.oriel.window.path;

import dev.oriel.window.memory.LockQueue;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The path to one member, behind a <i>gate</i> that is open only while the epoch is known to admit operations on it.
 * Anything that could make an operation wrong shuts the gate, so one load checks it all. No method needs the lock.
 */
public final class Target {
    // The states of the gate.
    public static final long SHUT = 0;
    public static final long ACTIVE = 1;
    public static final long PASSIVE = 2;
    /** Passive while the lock is held uncontended, and shut otherwise. */
    public static final long UNCONTENDED = -1;

    private static final VarHandle GATE = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "gate", VarHandle.class, Target.class, long.class);

    public final int member;
    public final Path path;
    /** The lock's queue, if all operations are on mapped memory for good. */
    final @Nullable LockQueue queue;
    /** The memory that puts and gets copy to and from, if they are that simple; else empty. */
    private final MemorySegment mapping;

    boolean listedAsOpen;
    boolean listedAsUncontended;
    boolean heldUncontended;

    // For someone who watches the job. Threads that race here lose a few counts, which is cheaper than not losing them.
    long operations;
    long bytes;

    @SuppressWarnings(
            "UnusedVariable") // Keeps the counts off the gate's cache line, and the gate is used through GATE.
    private long pad1, pad2, pad3, pad4, pad5, pad6, pad7, gate;

    private final long mappedBytes;
    private final boolean completesAtOnce;

    Target(int member, Path path, @Nullable MemorySegment mapping, @Nullable LockQueue queue, boolean completesAtOnce) {
        this.completesAtOnce = completesAtOnce;
        this.member = member;
        this.path = path;
        this.queue = queue;
        this.mapping = mapping == null ? MemorySegment.NULL : mapping;
        mappedBytes = mapping == null ? -1 : mapping.byteSize();
    }

    public boolean isOpen() {
        long state = (long) GATE.getAcquire(this);
        return state > SHUT || (state == UNCONTENDED && heldUncontended);
    }

    /** Whether the gate is open under a lock. */
    public boolean isLocked() {
        long state = (long) GATE.getAcquire(this);
        return state == PASSIVE || (state == UNCONTENDED && heldUncontended);
    }

    /** Whether a flush is allowed and has nothing to wait for. */
    public boolean isFlushed() {
        return isLocked() && completesAtOnce;
    }

    /** Counts an access to these bytes if it needs no other check, and tells whether it did. */
    public boolean admitsAtOnce(long offset, long size) {
        if (!isOpen() || !maps(offset, size)) {
            return false;
        }
        count(size);
        return true;
    }

    public boolean maps(long offset, long size) {
        return offset >= 0 && offset <= mappedBytes - size;
    }

    /** The memory of an access that was {@linkplain #admitsAtOnce admitted at once}, which is nothing but a copy. */
    public MemorySegment mapping() {
        return mapping;
    }

    public void count(long size) {
        operations++;
        bytes += size;
    }

    boolean offersUncontendedLock() {
        return (long) GATE.getVolatile(this) == UNCONTENDED;
    }

    void setGate(long state) {
        GATE.setRelease(this, state);
    }
}
