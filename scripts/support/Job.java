import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import java.util.stream.IntStream;

/** The program that the checks start in every way. In each scenario, the last rank is the one that goes wrong. */
public class Job {
    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("threads")) {
            Oriel.runLocal(2, Job::ring);
            return;
        }
        try (Communicator world = Oriel.join()) {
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
                    world.barrier();
                    if (isLast) {
                        new ProcessBuilder("sh", "-c", arguments[1]).inheritIO().start().waitFor();
                    }
                    outlive(world);
                }
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }
    }

    private static void ring(Communicator ranks) {
        try (Window window = ranks.allocate(Long.BYTES)) {
            window.fence();
            window.put((ranks.rank() + 1) % ranks.size(), 0, JAVA_LONG, ranks.rank() + 1L);
            window.fence();
            long sum = ranks.allReduce(window.local().get(JAVA_LONG, 0), Op.SUM);
            if (ranks.rank() == 0) {
                var routes = IntStream.range(0, ranks.size()).mapToObj(ranks::routeTo).toList();
                System.out.println("ring of " + ranks.size() + ", sum " + sum + ", routes " + routes);
            }
        }
    }

    private static void outlive(Communicator world) throws InterruptedException {
        try {
            while (true) {
                world.barrier();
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
