import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/** The program that the checks start in every way. Where one rank goes wrong, it is the last. */
public class Job {
    /** More than a socket holds. */
    private static final long FLOOD_BYTES = 8 << 20;

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("threads")) {
            Oriel.runLocal(2, Job::ring);
            return;
        }
        try (Communicator world = Oriel.join()) {
            if (arguments[0].equals("sever")) {
                severUnderLoad(world, Integer.parseInt(arguments[1]), arguments[2]);
                return;
            }
            boolean isLast = world.rank() == world.size() - 1;
            ring(world);
            switch (arguments[0]) {
                case "ring" -> {}
                case "abort" -> {
                    if (isLast) {
                        world.abort(42);
                    }
                    Thread.sleep(Long.MAX_VALUE);
                }
                case "throw" -> {
                    if (isLast) {
                        throw new ArithmeticException("the first fault");
                    }
                    world.barrier();
                }
                case "survive" -> {
                    // The others meet this barrier inside their loop, since a slow one may hear of the death in it.
                    if (isLast) {
                        world.barrier();
                        shell(arguments[1]);
                    }
                    outlive(world, world::barrier);
                }
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }
    }

    private static void ring(Communicator ranks) {
        try (Window window = ranks.allocate(Long.BYTES)) {
            // Enough of them for the barrier to move to shared memory.
            IntStream.range(0, 10).forEach(_ -> window.fence());
            window.put((ranks.rank() + 1) % ranks.size(), 0, JAVA_LONG, ranks.rank() + 1L);
            window.fence();
            long sum = ranks.allReduce(window.local().get(JAVA_LONG, 0), Op.SUM);
            if (ranks.rank() == 0) {
                var routes = IntStream.range(0, ranks.size()).mapToObj(ranks::routeTo).toList();
                System.out.println("ring of " + ranks.size() + ", sum " + sum + ", routes " + routes);
            }
        }
    }

    /** Rank 1 has no other link beyond its host yet, so the command can find the one to the peer. */
    private static void severUnderLoad(Communicator world, int peer, String command)
            throws IOException, InterruptedException {
        if (world.rank() == 1) {
            world.connect(peer);
            shell(command);
        }
        world.barrier();
        MemorySegment sent = Arena.global().allocate(world.size() * FLOOD_BYTES);
        MemorySegment received = Arena.global().allocate(sent.byteSize());
        outlive(world, () -> world.allToAll(sent, received));
    }

    private static void shell(String command) throws IOException, InterruptedException {
        if (new ProcessBuilder("sh", "-c", command).inheritIO().start().waitFor() != 0) {
            throw new IOException("failed: " + command);
        }
    }

    private static void outlive(Communicator world, Runnable step) throws InterruptedException {
        try {
            while (true) {
                step.run();
                Thread.sleep(10);
            }
        } catch (RankFailedException | RevokedException e) {
            System.out.println("rank " + world.rank() + " caught " + e);
            if (e instanceof RankFailedException failed && failed.rank() == world.rank()) {
                return;
            }
            world.revoke();
        }
        try (Communicator survivors = world.shrink()) {
            ring(survivors);
        }
    }
}
