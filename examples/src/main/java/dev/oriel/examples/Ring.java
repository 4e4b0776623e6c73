package dev.oriel.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.Window;

/**
 * Each rank writes its number into the window of the next one.
 *
 * <pre>bin/oriel run -n 4 examples/src/main/java/dev/oriel/examples/Ring.java</pre>
 */
public final class Ring {
    private Ring() {}

    public static void main(String[] args) {
        try (Communicator world = Oriel.join();
                Window window = world.allocate(Long.BYTES)) {
            int next = (world.rank() + 1) % world.size();
            int previous = (world.rank() + world.size() - 1) % world.size();

            window.fence(); // Opens an epoch, in which any rank may access any other.
            window.put(next, 0, JAVA_LONG, world.rank());
            window.fence(); // Ends it: every put has landed.

            long received = window.local().get(JAVA_LONG, 0);
            if (received != previous) {
                throw new AssertionError("Rank " + world.rank() + " got " + received + ", not " + previous);
            }
            System.out.println(
                    "rank " + world.rank() + " heard from rank " + received + " by " + world.routeTo(previous));
        }
    }
}
