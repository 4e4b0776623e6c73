package dev.oriel.ffm.libc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.oriel.ffm.jdk.Segments;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Anonymous files, futexes and process descriptors. A call that fails throws {@link Errno}. */
public final class Linux {
    public static final int O_CLOEXEC = 0x80000;
    public static final short POLLIN = 1;
    static final int SIGKILL = 9;

    private static final int MFD_CLOEXEC = 1;
    private static final int O_RDWR = 2;
    private static final int OWNER_READ_WRITE = 0x180;
    private static final int SEEK_END = 2;
    private static final int PUNCH_HOLE_KEEPING_SIZE = 3;
    private static final int PROT_READ_WRITE = 3;
    private static final int PROT_NONE = 0;
    private static final int MAP_SHARED = 1;
    private static final int MAP_FIXED = 0x10;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final int MADV_COLLAPSE = 25;
    private static final long HUGE_PAGE_BYTES = 2 << 20;
    private static final long SMALLEST_STEP_BYTES = 4096;
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAKE = 1;

    // glibc has no wrapper for futex, and those for pidfds only since 2.36.
    private static final int SYS_FUTEX = Processor.current().futexCall;
    private static final int SYS_PIDFD_SEND_SIGNAL = 424;
    private static final int SYS_PIDFD_OPEN = 434;
    private static final MemorySegment SYSCALL = Libc.function("syscall");
    private static final MemorySegment POLL = Libc.function("poll");

    /** The room that {@link #futexWait} and {@link #hasEnded} need for their arguments. The caller keeps it alive. */
    public static final long SCRATCH_BYTES = 16;

    private Linux() {}

    /** Creates an empty file in memory that only its owner may open. */
    public static int createMemoryFile(String name) {
        try (Arena arena = Arena.ofConfined()) {
            int file = Libc.callInt("memfd_create", arena.allocateFrom(name).address(), MFD_CLOEXEC);
            Libc.callInt("fchmod", file, OWNER_READ_WRITE);
            return file;
        }
    }

    public static int open(String path) {
        try (Arena arena = Arena.ofConfined()) {
            return Libc.callInt("open", arena.allocateFrom(path).address(), O_RDWR | O_CLOEXEC);
        }
    }

    public static void close(int descriptor) {
        // Linux frees the descriptor even if the call is interrupted, so it must not be repeated.
        Libc.callUnchecked(Libc.function("close"), descriptor, 0, 0, 0, 0);
    }

    public static long sizeOf(int file) {
        return Libc.callLong("lseek", file, 0, SEEK_END);
    }

    public static void resize(int file, long bytes) {
        Libc.callInt("ftruncate", file, bytes);
    }

    /** Gives a range its pages now, so that touching it later cannot raise SIGBUS. */
    public static void reserve(int file, long offset, long bytes) {
        // Kernels from before mid-2024 undo the whole call at any signal, so the steps shrink until they fit between
        // the signals of a profiler.
        MemorySegment fallocate = Libc.function("fallocate");
        for (long done = 0, step = HUGE_PAGE_BYTES; done < bytes; ) {
            long length = Math.min(step, bytes - done);
            if (step == SMALLEST_STEP_BYTES) {
                // This one is repeated after a signal, and throws any other error.
                Libc.callInt("fallocate", file, 0, offset + done, length);
            } else if ((int) Libc.callUnchecked(fallocate, file, 0, offset + done, length, 0) != 0) {
                step /= 2;
                continue;
            }
            done += length;
            step = Math.min(2 * step, HUGE_PAGE_BYTES);
        }
    }

    /** Frees a file's pages, even those that other processes have mapped. They read zeros from then on. */
    public static void discard(int file, long bytes) {
        Libc.callInt("fallocate", file, PUNCH_HOLE_KEEPING_SIZE, 0, bytes);
    }

    /** Maps a file. The segment has no lifetime checks, and must not be used after {@link #unmap}. */
    public static MemorySegment map(int file, long bytes) {
        long address = bytes < HUGE_PAGE_BYTES
                ? Libc.callLong("mmap", 0, bytes, PROT_READ_WRITE, MAP_SHARED, file, 0)
                : mapAligned(file, bytes);
        return Segments.view(address, bytes, Arena.global());
    }

    /** Huge pages need an aligned address, so this cuts the mapping out of a larger reservation. */
    private static long mapAligned(int file, long bytes) {
        long pageBytes = Libc.callInt("getpagesize");
        long mappedBytes = Math.ceilDiv(bytes, pageBytes) * pageBytes;
        long reservedBytes = mappedBytes + 2 * HUGE_PAGE_BYTES;
        long reserved = Libc.callLong("mmap", 0, reservedBytes, PROT_NONE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        long address = (reserved + HUGE_PAGE_BYTES) & -HUGE_PAGE_BYTES;
        try {
            Libc.callLong("mmap", address, bytes, PROT_READ_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
        } catch (Errno e) {
            Libc.callInt("munmap", reserved, reservedBytes);
            throw e;
        }
        Libc.callInt("munmap", reserved, address - reserved);
        Libc.callInt("munmap", address + mappedBytes, reserved + reservedBytes - address - mappedBytes);
        return address;
    }

    /**
     * Backs the start of an empty mapped file with huge pages, for as long as the kernel has them. Linux 6.1 and later
     * do that on request even where shared memory gets none by default.
     */
    public static void reserveHugePages(int file, MemorySegment mapping, long bytes) {
        MemorySegment madvise = Libc.function("madvise");
        boolean granted = true;
        for (long offset = 0; granted && offset + HUGE_PAGE_BYTES <= bytes; offset += HUGE_PAGE_BYTES) {
            // The kernel collapses only a range that has a page already.
            reserve(file, offset, 1);
            granted =
                    (int) Libc.callUnchecked(madvise, mapping.address() + offset, HUGE_PAGE_BYTES, MADV_COLLAPSE, 0, 0)
                            == 0;
        }
    }

    public static void unmap(MemorySegment mapping) {
        Libc.callInt("munmap", mapping.address(), mapping.byteSize());
    }

    /** Sleeps while the int at an address has a value, for at most the timeout. It may return early. */
    public static void futexWait(long address, int value, long timeoutNanos, MemorySegment scratch) {
        scratch.setAtIndex(JAVA_LONG, 0, timeoutNanos / 1_000_000_000);
        scratch.setAtIndex(JAVA_LONG, 1, timeoutNanos % 1_000_000_000);
        Libc.callUnchecked(SYSCALL, SYS_FUTEX, address, FUTEX_WAIT, value, scratch.address());
    }

    public static void futexWake(long address) {
        Libc.callUnchecked(SYSCALL, SYS_FUTEX, address, FUTEX_WAKE, Integer.MAX_VALUE, 0);
    }

    /** Opens a descriptor that goes on naming one process, even after its id is reused. */
    public static int openProcess(long pid) {
        return Libc.callInt("syscall", SYS_PIDFD_OPEN, pid, 0);
    }

    public static boolean hasEnded(int process, MemorySegment scratch) {
        scratch.set(JAVA_INT, 0, process);
        scratch.set(JAVA_SHORT, Integer.BYTES, POLLIN);
        return (int) Libc.callUnchecked(POLL, scratch.address(), 1, 0, 0, 0) == 1;
    }

    public static void kill(int process) {
        Libc.callInt("syscall", SYS_PIDFD_SEND_SIGNAL, process, SIGKILL, 0, 0);
    }

    /** At most 256 bytes from the kernel's secure generator. */
    public static byte[] randomBytes(int count) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(count);
            Libc.callLong("getrandom", bytes.address(), count, 0);
            return bytes.toArray(JAVA_BYTE);
        }
    }
}
