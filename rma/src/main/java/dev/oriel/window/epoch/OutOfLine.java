package dev.oriel.window.epoch;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * A call that the JIT does not inline. An epoch's handle and its assertions stay off the heap only if the methods that
 * see them are inlined into the program, and the JIT refuses a method that has swallowed a large callee.
 */
final class OutOfLine<T> {
    /** What is called. Each gives the arguments its own meaning. */
    interface Call<T> {
        long run(T owner, long number, int flags, int[] ranks);
    }

    static final int[] NO_RANKS = {};

    /** The JIT takes no instance field for a constant, so it cannot see through this handle. */
    private final MethodHandle handle;

    OutOfLine(Call<T> call) {
        MethodType type = MethodType.methodType(long.class, Object.class, long.class, int.class, int[].class);
        try {
            handle = MethodHandles.lookup().findVirtual(Call.class, "run", type).bindTo(call);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("OutOfLine.Call.run", e);
        }
    }

    long call(T owner, long number, int flags, int[] ranks) {
        try {
            return (long) handle.invokeExact(owner, number, flags, ranks);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
