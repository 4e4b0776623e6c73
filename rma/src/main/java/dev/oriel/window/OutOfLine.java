package dev.oriel.window;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Makes a call that the JIT does not inline. An epoch's handle and its assertions stay off the heap only if the
 * methods that see them are inlined into the program, and the JIT refuses a method that has swallowed a large callee.
 */
final class OutOfLine {
    /** What is called. Each gives the arguments its own meaning. */
    interface Call {
        long run(long number, int flags, int[] ranks);
    }

    static final int[] NO_RANKS = {};

    /** In an array, since the JIT sees through a handle that is a constant. */
    private static final MethodHandle[] RUN = {find()};

    private OutOfLine() {}

    static long call(Call call, long number, int flags, int[] ranks) {
        try {
            return (long) RUN[0].invokeExact(call, number, flags, ranks);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static MethodHandle find() {
        try {
            return MethodHandles.lookup()
                    .findVirtual(
                            Call.class, "run", MethodType.methodType(long.class, long.class, int.class, int[].class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("OutOfLine.Call.run", e);
        }
    }
}
