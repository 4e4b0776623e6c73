package dev.oriel.window.path;

import dev.oriel.group.Context;
import dev.oriel.wire.Counters;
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
    // The states of the gate. ACTIVE is for a fence or a start, and PASSIVE is for a lock.
    public static final long SHUT = 0;
    public static final long ACTIVE = 1;
    public static final long PASSIVE = 2;
    /** Like {@link #PASSIVE} while the target {@link #isFastLocked}, and like {@link #SHUT} otherwise. */
    public static final long FAST_LOCK = -1;

    private static final VarHandle GATE = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "gate", VarHandle.class, Target.class, long.class);

    public final int member;
    public final boolean isOnThisHost;
    public final Path path;
    /** Null if every operation is complete when its call returns. */
    public final @Nullable Outstanding outstanding;

    public boolean isFastLocked;
    /** The member's memory, if a put or a get is a plain copy. Otherwise it is empty. */
    public final MemorySegment mapping;

    boolean listedAsOpen;

    @SuppressWarnings("UnusedVariable") // GATE uses it.
    private long gate;

    private final Counters counters;
    private final long mappedBytes;
    private final boolean completesAtOnce;

    Target(
            Context context,
            int member,
            Path path,
            @Nullable MemorySegment mapping,
            @Nullable Outstanding outstanding,
            boolean completesAtOnce) {
        this.completesAtOnce = completesAtOnce;
        this.member = member;
        isOnThisHost = context.sharesMemoryWith(member);
        counters = context.engine().counters();
        this.path = path;
        this.outstanding = outstanding;
        this.mapping = mapping == null ? MemorySegment.NULL : mapping;
        mappedBytes = mapping == null ? -1 : mapping.byteSize();
    }

    public boolean isOpen() {
        long state = (long) GATE.getAcquire(this);
        return state > SHUT || (state == FAST_LOCK && isFastLocked);
    }

    /** Whether the gate is open under a lock. */
    public boolean isLocked() {
        long state = (long) GATE.getAcquire(this);
        return state == PASSIVE || (state == FAST_LOCK && isFastLocked);
    }

    /** Whether a flush is allowed and has nothing to wait for. */
    public boolean isFlushed() {
        return isLocked() && completesAtOnce;
    }

    /** Tells whether an access to these bytes needs no further check, and counts it if so. */
    public boolean admitsAtOnce(long offset, long size) {
        if (!isOpen() || !maps(offset, size)) {
            return false;
        }
        counters.countOperation(size);
        return true;
    }

    public boolean maps(long offset, long size) {
        return offset >= 0 && offset <= mappedBytes - size;
    }

    public boolean hasFastLockGate() {
        return (long) GATE.getVolatile(this) == FAST_LOCK;
    }

    public void shutGate() {
        setGate(SHUT);
    }

    void setGate(long state) {
        GATE.setRelease(this, state);
    }
}
