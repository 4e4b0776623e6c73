package dev.oriel.ffm.libc;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;

/** The CPU time of any process. Unlike {@link ProcessHandle#info}, this opens no file, and counts in nanoseconds. */
public final class CpuClock {
    private CpuClock() {}

    /** @throws Errno if there is no such process */
    public static long nanosOf(long pid) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment clock = arena.allocate(JAVA_INT);
            int error = Libc.callInt("clock_getcpuclockid", pid, clock.address());
            if (error != 0) {
                throw new Errno("clock_getcpuclockid", error);
            }
            MemorySegment time = arena.allocate(JAVA_LONG, 2);
            Libc.callInt("clock_gettime", clock.get(JAVA_INT, 0), time.address());
            return TimeUnit.SECONDS.toNanos(time.getAtIndex(JAVA_LONG, 0)) + time.getAtIndex(JAVA_LONG, 1);
        }
    }
}
