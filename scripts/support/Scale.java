import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What a job costs as it grows. */
public class Scale {
    private static final int WINDOWS = 10;
    private static final int FENCES = 5000;
    private static final int FENCE_RUNS = 12;
    private static final int BUSY_MESSAGES = 32;

    public static void main(String[] arguments) {
        switch (arguments[0]) {
            case "start" -> asProcess(Scale::fence);
            case "fences" -> asProcess(Scale::timeFences);
            case "processes" -> asProcess(Scale::exchangeWithNeighbours);
            case "threads" -> Oriel.runLocal(Integer.parseInt(arguments[1]), Scale::exchangeWithNeighbours);
            case "memory" -> Oriel.runLocal(Integer.parseInt(arguments[1]), Scale::measureMemory);
            case "heap" -> Oriel.runLocal(Integer.parseInt(arguments[1]), Scale::measureHeap);
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    private static void asProcess(Consumer<Communicator> body) {
        try (Communicator world = Oriel.join()) {
            body.accept(world);
        }
    }

    private static void fence(Communicator world) {
        try (Window window = world.allocate(Long.BYTES)) {
            window.fence();
        }
        long megabytes = world.allReduce(kernelCount("status", "VmHWM"), Op.MAX) / 1_000_000;
        if (world.rank() == 0) {
            System.out.println("at most " + megabytes + " MB resident");
        }
    }

    /** The last run counts; the others warm up the JIT. */
    private static void timeFences(Communicator world) {
        try (Window window = world.allocate(Long.BYTES)) {
            long nanos = 0;
            for (int run = 0; run < FENCE_RUNS; run++) {
                long start = System.nanoTime();
                for (int i = 0; i < FENCES; i++) {
                    window.fence();
                }
                nanos = System.nanoTime() - start;
            }
            if (world.rank() == 0) {
                System.out.println(world.size() + " ranks take " + nanos / FENCES + " ns per fence");
            }
        }
    }

    private static void exchangeWithNeighbours(Communicator world) {
        int next = (world.rank() + 1) % world.size();
        int previous = Math.floorMod(world.rank() - 1, world.size());
        try (Window window = world.allocate(Long.BYTES)) {
            for (long step = 0; step < 5; step++) {
                try (var _ = window.exchange(previous, next)) {
                    window.put(next, 0, JAVA_LONG, step + world.rank());
                }
                if (window.local().get(JAVA_LONG, 0) != step + previous) {
                    throw new AssertionError("rank " + world.rank() + " has a wrong value in step " + step);
                }
            }
            window.fence();
        }
        long links = world.allReduce(world.statistics().links(), Op.MAX);
        // Barriers talk to log2(ranks) peers on each side, and reductions to as many others.
        int allowed = 3 * Integer.numberOfTrailingZeros(Integer.highestOneBit(world.size()));
        if (world.rank() == 0) {
            String growth = links <= allowed ? "logarithmic" : "too many";
            System.out.println(world.size() + " ranks, at most " + links + " links each, " + growth);
        }
    }

    private static void measureHeap(Communicator world) {
        world.barrier();
        if (world.rank() == 0) {
            System.out.println(world.size() + " idle ranks: " + liveHeapBytes() / world.size() + " bytes of heap each");
        }
        world.barrier();
    }

    /** Ranks are threads here, so that the JVM's own growth is spread over thousands of links. */
    private static void measureMemory(Communicator world) {
        // Opens the links that making a window needs.
        world.allocate(Long.BYTES).free();
        long baseline = retainedBytes(world);
        List<Window> windows = new ArrayList<>();
        for (int i = 0; i < WINDOWS; i++) {
            windows.add(world.allocate(Long.BYTES));
        }
        long perWindow = (retainedBytes(world) - baseline) / WINDOWS / world.size();
        windows.forEach(Window::free);

        long start = retainedBytes(world);
        long newLinks = -world.allReduce(world.statistics().links(), Op.SUM);
        exchangeWithAll(world, 1, 8);
        newLinks += world.allReduce(world.statistics().links(), Op.SUM);
        long quiet = retainedBytes(world);
        exchangeWithAll(world, BUSY_MESSAGES, 16 << 10);
        long busy = retainedBytes(world);
        long perQuietPeer = (quiet - start) / newLinks;
        long perBusyPeer = perQuietPeer + (busy - quiet) / world.size() / (world.size() - 1);
        if (world.rank() == 0) {
            System.out.printf(
                    "%d ranks on %s: %d bytes per window, %d per quiet peer, %d per busy peer%n",
                    world.size(), world.routeTo(1), perWindow, perQuietPeer, perBusyPeer);
        }
    }

    private static void exchangeWithAll(Communicator world, int messages, int bytes) {
        MemorySegment data = MemorySegment.ofArray(new byte[bytes]);
        for (int distance = 1; distance < world.size(); distance++) {
            for (int i = 0; i < messages; i++) {
                var sent = world.sendAsync((world.rank() + distance) % world.size(), 0, data.asReadOnly());
                world.receive(Math.floorMod(world.rank() - distance, world.size()), 0, data);
                sent.await();
            }
        }
    }

    /** Live heap and all other memory. The heap must be of fixed size and touched in advance. */
    private static long retainedBytes(Communicator world) {
        world.barrier();
        long bytes = 0;
        if (world.rank() == 0) {
            bytes = liveHeapBytes() + kernelCount("smaps_rollup", "Pss_Anon") + kernelCount("smaps_rollup", "Pss_Shmem");
        }
        return world.allReduce(bytes, Op.SUM);
    }

    private static long liveHeapBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static long kernelCount(String file, String name) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self", file))) {
                if (line.startsWith(name + ":")) {
                    return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
                }
            }
            throw new IOException(file + " has no " + name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
