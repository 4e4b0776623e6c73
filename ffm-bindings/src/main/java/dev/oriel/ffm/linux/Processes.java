package dev.oriel.ffm.linux;

import dev.oriel.ffm.libc.CpuClock;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import java.util.OptionalLong;

/** Other ranks' processes, each known by some memory that it keeps open, since ids alone get reused. */
public final class Processes {
    public static final int NONE = -1;

    private Processes() {}

    /** Ends the owner of some memory, unless that is this process or it has ended. */
    public static void end(SharedMemory.Handle memory) {
        int process = open(memory);
        if (process != NONE) {
            try {
                Linux.kill(process);
            } catch (Errno endedMeanwhile) {
                // It has ended, which is all that was wanted.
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

    public static boolean isOwn(SharedMemory.Handle memory) {
        return memory.owner() == DescriptorServer.SELF;
    }

    /** A descriptor for the owner of some memory, if that is another process and the kernel gives one. */
    public static int open(SharedMemory.Handle memory) {
        if (isOwn(memory)) {
            return NONE;
        }
        try {
            int process = Linux.openProcess(
                    DescriptorServer.isInUse() ? DescriptorServer.processOf(memory.owner()) : memory.pid());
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
