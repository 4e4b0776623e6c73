package dev.oriel.progress;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/**
 * Runs a method as a {@link Section}, without allocating. Keep it in a constant.
 *
 * <p>The JIT never inlines the method through this call. That matters to the calls that begin an epoch: their handles
 * and their arrays of assertions stay off the heap only while they are small enough to be inlined into the program.
 */
public final class LockedCall<T, A extends @Nullable Object> {
    /** A method of {@code T} with two parameters. */
    public interface Method<T, A extends @Nullable Object> {
        void run(T owner, A argument, int number);
    }

    /** Tries to do the same work without the engine's lock, and tells whether it has. */
    public interface Shortcut<T, A extends @Nullable Object> {
        boolean tryRun(T owner, A argument, int number);
    }

    // The JIT does not treat an instance field as a constant, so it cannot see through these handles.
    private final @Nullable MethodHandle shortcut;
    private final MethodHandle section;

    public LockedCall(Method<T, A> method) {
        this(null, method);
    }

    public LockedCall(@Nullable Shortcut<T, A> shortcut, Method<T, A> method) {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType type = MethodType.methodType(void.class, Object.class, Object.class, int.class);
        try {
            this.shortcut = shortcut == null
                    ? null
                    : lookup.findVirtual(Shortcut.class, "tryRun", type.changeReturnType(boolean.class))
                            .bindTo(shortcut);
            section = lookup.findStatic(
                            LockedCall.class, "runAsSection", type.insertParameterTypes(0, Method.class, Engine.class))
                    .bindTo(method);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("LockedCall", e);
        }
    }

    /** Returns whether the shortcut did the work. */
    public boolean run(Engine engine, T owner, A argument, int number) {
        try {
            if (shortcut != null && (boolean) shortcut.invokeExact(owner, argument, number)) {
                return true;
            }
            section.invokeExact(engine, owner, argument, number);
            return false;
        } catch (Error e) {
            // The shortcut may be half done too.
            engine.lockFree.failure = e;
            throw e;
        } catch (RuntimeException e) {
            throw e;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static <T, A extends @Nullable Object> void runAsSection(
            Method<T, A> method, Engine engine, T owner, A argument, int number) {
        Section section = engine.lock();
        try {
            method.run(owner, argument, number);
        } catch (Error e) {
            section.failure = e;
            throw e;
        } finally {
            engine.unlock(section);
        }
    }
}
