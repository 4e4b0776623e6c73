import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.RankFailedException;

/**
 * The last rank runs a shell command, and then its whole JVM pauses for some seconds: a collection waits for a loop that
 * has no safepoint. That needs -Xbatch, the serial collector and -XX:-UseCountedLoopSafepoints.
 */
public class Pause {
    public static void main(String[] arguments) throws Exception {
        long nanos = Long.parseLong(arguments[0]) * 1_000_000_000;
        try (Communicator world = Oriel.join()) {
            world.barrier();
            if (world.rank() == world.size() - 1) {
                for (int i = 0; i < 20_000; i++) {
                    spin(2000);
                }
                new ProcessBuilder("sh", "-c", arguments[1]).start();
                Thread.ofPlatform().start(Pause::collect);
                spin(nanos);
            }
            try {
                System.out.println("all " + world.allReduce(1, Op.SUM) + " ranks live");
            } catch (RankFailedException e) {
                System.out.println("rank " + world.rank() + " caught " + e);
            }
        }
    }

    private static void collect() {
        try {
            Thread.sleep(200);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        long start = System.nanoTime();
        System.gc();
        System.out.println("paused for " + Math.round((System.nanoTime() - start) / 1e9) + " s");
    }

    private static void spin(long nanos) {
        long end = System.nanoTime() + nanos;
        for (int i = 0; i < Integer.MAX_VALUE; i++) {
            if (System.nanoTime() - end > 0) {
                return;
            }
        }
    }
}
