package dev.oriel.conformance;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import java.lang.reflect.Constructor;
import java.util.Arrays;

/** The main class of a rank that {@link Launch} started. Its arguments are a program's class and that one's own. */
public final class LaunchedRank {
    private LaunchedRank() {}

    /** Returns what precedes a rank's process id in the job's output. */
    static String announcement(int rank) {
        return "rank " + rank + " is process ";
    }

    public static void main(String[] arguments) throws Throwable {
        Constructor<?> constructor = Class.forName(arguments[0]).getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        RankProgram program = (RankProgram)
                constructor.newInstance(Arrays.copyOfRange(arguments, 1, arguments.length, Object[].class));
        try (Communicator world = Oriel.join()) {
            System.out.println(
                    announcement(world.rank()) + ProcessHandle.current().pid());
            program.run(world);
        }
    }
}
