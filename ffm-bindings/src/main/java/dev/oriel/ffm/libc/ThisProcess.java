package dev.oriel.ffm.libc;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;

/** Changes to the calling process that starting a rank needs. A call that fails throws {@link Errno}. */
public final class ThisProcess {
    public static final int STANDARD_ERROR = 2;

    private static final int SIGUSR1 = 10;
    private static final int SIG_IGN = 1;
    private static final int PR_SET_PDEATHSIG = 1;
    private static final int PR_SET_CHILD_SUBREAPER = 36;
    private static final int POLLOUT = 4;
    private static final int CPU_MASK_WORDS = 128;
    private static final int SC_NPROCESSORS_ONLN = 84;

    private ThisProcess() {}

    public static void ignoreUserSignal1() {
        Libc.callLong("signal", SIGUSR1, SIG_IGN);
    }

    /**
     * Has the kernel kill this process when the thread that started it ends.
     *
     * @return false if that parent has ended already
     */
    public static boolean dieWithParent(long parent) {
        Libc.callInt("prctl", PR_SET_PDEATHSIG, Linux.SIGKILL);
        return Libc.callInt("getppid") == parent;
    }

    /** Keeps a descendant whose parent ends among this process's descendants. */
    public static void adoptOrphans() {
        Libc.callInt("prctl", PR_SET_CHILD_SUBREAPER, 1);
    }

    /** Becomes another program, with the same process id, environment and inherited descriptors. */
    public static void replaceWith(List<String> command, Charset charset) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment arguments = arena.allocate(ADDRESS, command.size() + 1L);
            for (int i = 0; i < command.size(); i++) {
                byte[] word = (command.get(i) + '\0').getBytes(charset);
                arguments.setAtIndex(ADDRESS, i, arena.allocateFrom(JAVA_BYTE, word));
            }
            Libc.callInt("execvp", arguments.get(ADDRESS, 0).address(), arguments.address());
        }
    }

    /** Creates a file that has no name, survives {@link #replaceWith}, and goes when the process does. */
    public static Path createAnonymousFile() {
        try (Arena arena = Arena.ofConfined()) {
            int file =
                    Libc.callInt("memfd_create", arena.allocateFrom("program").address(), 0);
            return Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/" + file);
        }
    }

    /** Writes up to 4 KiB in one piece, or drops them if the reader is behind or gone. This one never throws. */
    public static void offer(int descriptor, byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = arena.allocate(JAVA_LONG);
            request.set(JAVA_INT, 0, descriptor);
            request.set(JAVA_SHORT, Integer.BYTES, (short) POLLOUT);
            if ((int) Libc.callUnchecked(Libc.function("poll"), request.address(), 1, 0, 0, 0) == 1) {
                long address = arena.allocateFrom(JAVA_BYTE, bytes).address();
                Libc.callUnchecked(Libc.function("write"), descriptor, address, bytes.length, 0, 0);
            }
        }
    }

    /** Counts all of the host's CPUs, whichever of them this process is bound to. */
    public static int onlineCpus() {
        return (int) Libc.callLong("sysconf", SC_NPROCESSORS_ONLN);
    }

    /** The CPUs that the calling thread may run on. */
    public static BitSet allowedCpus() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_LONG, CPU_MASK_WORDS);
            Libc.callInt("sched_getaffinity", 0, mask.byteSize(), mask.address());
            return BitSet.valueOf(mask.toArray(JAVA_LONG));
        }
    }

    /** Confines the calling thread, and so the threads and processes that it starts. */
    public static void allowCpus(BitSet cpus) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocateFrom(JAVA_LONG, cpus.toLongArray());
            Libc.callInt("sched_setaffinity", 0, mask.byteSize(), mask.address());
        }
    }
}
