package dev.oriel.check.race;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The code that the {@link Rewriter} puts in place of a program's accesses. Each hook performs the access, and then
 * reports it to every rank in this JVM.
 */
public final class AccessHooks {
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    private static final List<RaceDetector> RANKS = new CopyOnWriteArrayList<>();

    /**
     * Whether the {@link Rewriter} runs. The flag is here because that class cannot load without
     * {@code java.instrument}.
     */
    static volatile boolean areInstalled;

    /** One instruction of the program. */
    static final class Place {
        final String line;
        final boolean isInPollingLoop;

        Place(String line, boolean isInPollingLoop) {
            this.line = line;
            this.isInPollingLoop = isInPollingLoop;
        }
    }

    private AccessHooks() {}

    static void add(RaceDetector rank) {
        RANKS.add(rank);
    }

    static void remove(RaceDetector rank) {
        RANKS.remove(rank);
    }

    /** Links a call of one of {@link MemorySegment}'s methods, whose receiver has become the first argument unless it is static. */
    public static CallSite linkAccess(MethodHandles.Lookup caller, String name, MethodType type, String line, int polls)
            throws ReflectiveOperationException {
        MethodHandle access = name.equals("copy")
                ? caller.findStatic(MemorySegment.class, name, type)
                : caller.findVirtual(MemorySegment.class, name, type.dropParameterTypes(0, 1));
        // A hook takes only the first few arguments of the access, and takes any layout as a ValueLayout.
        int used = switch (name) {
            case "fill", "toArray" -> 1;
            case "copyFrom" -> 2;
            case "copy" -> type.parameterCount();
            default -> 3;
        };
        MethodType taken = type.dropParameterTypes(used, type.parameterCount()).changeReturnType(void.class);
        MethodType general = used == 3 ? taken.changeParameterType(1, ValueLayout.class) : taken;
        MethodHandle hook = LOOKUP.findStatic(AccessHooks.class, name, general.insertParameterTypes(0, Place.class));
        return new ConstantCallSite(
                followedBy(access, hook.bindTo(new Place(line, polls != 0)).asType(taken)));
    }

    /** Links a call of a {@link VarHandle} that orders accesses, and whose first coordinate is a segment. */
    public static CallSite linkOrdered(MethodHandles.Lookup caller, String name, MethodType type)
            throws ReflectiveOperationException {
        MethodHandle access = MethodHandles.varHandleInvoker(
                VarHandle.AccessMode.valueFromMethodName(name), type.dropParameterTypes(0, 1));
        MethodHandle hook = LOOKUP.findStatic(
                AccessHooks.class,
                "ordered",
                MethodType.methodType(void.class, boolean.class, VarHandle.class, MemorySegment.class));
        if (!name.equals("getVolatile") && !name.equals("getAcquire") && !name.equals("getOpaque")) {
            access = MethodHandles.foldArguments(access, MethodHandles.insertArguments(hook, 0, true));
        }
        return new ConstantCallSite(
                name.startsWith("set") ? access : followedBy(access, MethodHandles.insertArguments(hook, 0, false)));
    }

    private static MethodHandle followedBy(MethodHandle access, MethodHandle hook) {
        MethodType type = access.type();
        if (type.returnType() == void.class) {
            return MethodHandles.foldArguments(
                    MethodHandles.dropArgumentsToMatch(hook, 0, type.parameterList(), 0), access);
        }
        MethodHandle result =
                MethodHandles.dropArguments(MethodHandles.identity(type.returnType()), 1, type.parameterList());
        return MethodHandles.foldArguments(MethodHandles.foldArguments(result, 1, hook), access);
    }

    static void get(Place place, MemorySegment segment, ValueLayout layout, long offset) {
        report(place, segment, offset, layout.byteSize(), false);
    }

    static void set(Place place, MemorySegment segment, ValueLayout layout, long offset) {
        report(place, segment, offset, layout.byteSize(), true);
    }

    static void getAtIndex(Place place, MemorySegment segment, ValueLayout layout, long index) {
        get(place, segment, layout, index * layout.byteSize());
    }

    static void setAtIndex(Place place, MemorySegment segment, ValueLayout layout, long index) {
        set(place, segment, layout, index * layout.byteSize());
    }

    static void fill(Place place, MemorySegment segment) {
        report(place, segment, 0, segment.byteSize(), true);
    }

    static void toArray(Place place, MemorySegment segment) {
        report(place, segment, 0, segment.byteSize(), false);
    }

    static void copyFrom(Place place, MemorySegment destination, MemorySegment source) {
        copy(place, source, 0, destination, 0, source.byteSize());
    }

    static void copy(Place place, MemorySegment source, long from, MemorySegment destination, long to, long bytes) {
        report(place, source, from, bytes, false);
        report(place, destination, to, bytes, true);
    }

    static void copy(
            Place place,
            MemorySegment source,
            ValueLayout layout,
            long from,
            MemorySegment destination,
            ValueLayout itsLayout,
            long to,
            long count) {
        copy(place, source, from, destination, to, count * layout.byteSize());
    }

    static void copy(
            Place place, MemorySegment source, ValueLayout layout, long from, Object array, int index, int count) {
        report(place, source, from, count * layout.byteSize(), false);
    }

    static void copy(
            Place place, Object array, int index, MemorySegment destination, ValueLayout layout, long to, int count) {
        report(place, destination, to, count * layout.byteSize(), true);
    }

    static void ordered(boolean releases, VarHandle handle, @Nullable MemorySegment segment) {
        for (RaceDetector rank : RANKS) {
            if (segment != null) {
                rank.onOrderedAccess(segment, releases);
            }
        }
    }

    private static void report(Place place, MemorySegment segment, long offset, long bytes, boolean writes) {
        for (RaceDetector rank : RANKS) {
            if (bytes > 0) {
                rank.onAccess(place, segment, offset, bytes, writes);
            }
        }
    }
}
