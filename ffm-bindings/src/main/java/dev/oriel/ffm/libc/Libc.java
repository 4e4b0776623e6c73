package dev.oriel.ffm.libc;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Optional;

/**
 * Calls libc functions whose arguments are all integers or pointers. Both 64-bit Linux ABIs pass those in registers
 * and ignore spare ones, so a single handle serves every function: linking one takes milliseconds of start-up.
 */
@SuppressWarnings("restricted")
public final class Libc {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle CALL = LINKER.downcallHandle(
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.captureCallState("errno"));
    private static final StructLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = CALL_STATE.byteOffset(groupElement("errno"));

    /** Written by calls whose callers do not look at errno, and never read. */
    private static final MemorySegment IGNORED_STATE = Arena.global().allocate(CALL_STATE);

    private Libc() {}

    /** @throws UnsupportedOperationException if the C library is too old to have it */
    public static MemorySegment function(String name) {
        Optional<MemorySegment> function = LINKER.defaultLookup().find(name);
        if (function.isEmpty()) {
            throw new UnsupportedOperationException(
                    "this host's C library has no " + name + ". Oriel needs glibc 2.27 or later");
        }
        return function.get();
    }

    /**
     * Calls a function that returns an {@code int}, and calls it again if a signal interrupts it.
     *
     * @throws Errno if it returns -1
     */
    public static int callInt(String name, long... arguments) {
        return (int) call(name, 0xFFFF_FFFFL, arguments);
    }

    /** As {@link #callInt}, for a function that returns a {@code long} or a pointer. */
    public static long callLong(String name, long... arguments) {
        return call(name, -1, arguments);
    }

    private static long call(String name, long resultMask, long[] arguments) {
        long[] all = Arrays.copyOf(arguments, 6);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(CALL_STATE);
            while (true) {
                long result = invoke(function(name), state, all[0], all[1], all[2], all[3], all[4], all[5]);
                if ((result & resultMask) != resultMask) {
                    return result;
                }
                if (state.get(JAVA_INT, ERRNO) != Errno.EINTR) {
                    throw new Errno(name, state.get(JAVA_INT, ERRNO));
                }
            }
        }
    }

    /** Calls a function without allocating, and leaves the result to the caller. */
    public static long callUnchecked(MemorySegment function, long a, long b, long c, long d, long e) {
        return invoke(function, IGNORED_STATE, a, b, c, d, e, 0);
    }

    private static long invoke(
            MemorySegment function, MemorySegment state, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) CALL.invokeExact(function, state, a, b, c, d, e, f);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** The text of an errno value. */
    public static String describe(int errno) {
        long text = callUnchecked(function("strerror"), errno, 0, 0, 0, 0);
        return MemorySegment.ofAddress(text).reinterpret(Integer.MAX_VALUE).getString(0);
    }
}
