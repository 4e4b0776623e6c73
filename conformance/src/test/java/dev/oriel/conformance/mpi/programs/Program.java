package dev.oriel.conformance.mpi.programs;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.IntBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import org.junit.jupiter.api.function.Executable;

/** A program for the package {@code mpi}. Each public method of a subclass is a test, which all ranks run together. */
public abstract class Program {
    final Intracomm world = MPI.COMM_WORLD;
    int rank;
    int size;
    int next;
    int previous;

    /** The arguments name subclasses. */
    public static void main(String[] args) throws Exception {
        int passed = 0;
        for (String name : MPI.Init(args)) {
            Class<?> type = Class.forName(Program.class.getPackageName() + "." + name);
            passed += ((Program) type.getConstructor().newInstance()).runAll();
        }
        if (MPI.COMM_WORLD.getRank() == 0) {
            System.out.println(passed + " passed");
        }
        MPI.Finalize();
        assertTrue(MPI.isFinalized());
    }

    private int runAll() throws Exception {
        rank = world.getRank();
        size = world.getSize();
        next = (rank + 1) % size;
        previous = (rank + size - 1) % size;
        List<Method> tests = Stream.of(getClass().getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        for (Method test : tests) {
            try {
                test.invoke(this);
            } catch (InvocationTargetException e) {
                // As the cause, a failure that only follows another rank's is known as such.
                throw new AssertionError(
                        test.getName() + " failed on rank " + rank + ": " + e.getCause(), e.getCause());
            }
            world.barrier();
        }
        return tests.size();
    }

    static int[] ints(int count, IntUnaryOperator value) {
        return IntStream.range(0, count).map(value).toArray();
    }

    static IntBuffer direct(int... values) {
        return MPI.newIntBuffer(values.length).put(0, values);
    }

    static void assertInts(int[] actual, int... expected) {
        assertArrayEquals(expected, actual);
    }

    static void assertInts(IntBuffer actual, int... expected) {
        assertArrayEquals(expected, ints(actual.capacity(), actual::get));
    }

    static MPIException assertRefused(int errorClass, Executable call) {
        MPIException refusal = assertThrows(MPIException.class, call);
        assertEquals(errorClass, refusal.getErrorClass(), refusal::toString);
        return refusal;
    }
}
