package dev.oriel.shm;

import dev.oriel.ffm.libc.CpuClock;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import java.util.OptionalLong;

/** Other ranks' processes, each known by some memory that it keeps open, since ids alone get reused. */
public final class Processes {
    static final int NONE = -1;

    private Processes() {}

    /** Ends the owner of some memory, unless that is this process or it has ended. */
    public static void end(SharedMemory.Handle memory) {
        int process = open(memory);
        if (process != NONE) {
            try {
                Linux.kill(process);
            } catch (Errno endedMeanwhile) {
                // As wanted.
            } finally {
                Linux.close(process);
            }
        }
    }

    /** The CPU time that the owner of some memory has used, if this process can see it. This needs no descriptor. */
    public static OptionalLong cpuNanosOf(SharedMemory.Handle memory) {
        try {
            return memory.isVisible() ? OptionalLong.of(CpuClock.nanosOf(memory.pid())) : OptionalLong.empty();
        } catch (Errno endedMeanwhile) {
            return OptionalLong.empty();
        }
    }

    static boolean isOwn(SharedMemory.Handle memory) {
        return memory.owner() == Lender.SELF;
    }

    /** A descriptor for the owner of some memory, if that is another process and the kernel gives one. */
    static int open(SharedMemory.Handle memory) {
        if (isOwn(memory)) {
            return NONE;
        }
        try {
            int process = Linux.openProcess(Lender.isInUse() ? Lender.processOf(memory.owner()) : memory.pid());
            if (memory.isReachable()) {
                return process;
            }
            Linux.close(process);
            return NONE;
        } catch (Errno goneOrUnsupported) {
            return NONE;
        }
    }
}
