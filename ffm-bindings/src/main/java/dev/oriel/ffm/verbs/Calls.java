package dev.oriel.ffm.verbs;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.oriel.ffm.libc.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;

/** The error conventions of libibverbs. */
@SuppressWarnings("restricted")
final class Calls {
    static final int ENODEV = 19;

    private Calls() {}

    /** Calls a function that returns null and sets errno when it fails, which jextract's own handles cannot see. */
    static MemorySegment create(String name, MemorySegment function, FunctionDescriptor type, Object... arguments) {
        MethodHandle handle =
                Linker.nativeLinker().downcallHandle(function, type, Linker.Option.captureCallState("errno"));
        try (Arena arena = Arena.ofConfined()) {
            StructLayout layout = Linker.Option.captureStateLayout();
            MemorySegment state = arena.allocate(layout);
            MemorySegment created = (MemorySegment) handle.bindTo(state).invokeWithArguments(arguments);
            if (created.address() == 0) {
                throw new Errno(name, state.get(JAVA_INT, layout.byteOffset(groupElement("errno"))));
            }
            return created;
        } catch (Throwable e) {
            throw unchecked(e);
        }
    }

    /** Checks the result of a function that returns an errno value. */
    static void check(String name, int errno) {
        if (errno != 0) {
            throw new Errno(name, Math.abs(errno));
        }
    }

    /** What to throw for a downcall, which declares checked exceptions but has none. */
    static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(thrown);
    }
}
