package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The programs that scripts/checks/rdma-jobs runs across processes, on a real device. */
public final class Jobs {
    private static final int TEN_MEGABYTES = 10_000_000;

    private Jobs() {}

    public static void main(String[] args) throws Exception {
        try (Communicator world = Oriel.join()) {
            for (String step : args) {
                switch (step) {
                    case "ring" -> ring(world, TEN_MEGABYTES);
                    case "stopped-target" -> stoppedTarget(world);
                    case "packets" -> Packets.print(world);
                    case "window-too-large" -> windowTooLarge(world);
                    default -> throw new IllegalArgumentException("no step is called " + step);
                }
            }
        }
    }

    /** Each rank puts into the next, and checks what it got from the one before. */
    private static void ring(Communicator world, int bytes) {
        int previous = (world.rank() + world.size() - 1) % world.size();
        try (Window window = world.allocate(bytes);
                Arena arena = world.newArena()) {
            MemorySegment source = arena.allocate(bytes).copyFrom(noise(world.rank(), bytes));
            window.fence();
            window.put((world.rank() + 1) % world.size(), 0, source);
            window.fence();
            require(window.local().mismatch(noise(previous, bytes)) == -1, "wrong data from rank " + previous);
            System.out.printf("rank %d got its data by %s%n", world.rank(), world.routeTo(previous));
        }
    }

    private static void stoppedTarget(Communicator world) throws Exception {
        int bytes = 1 << 20;
        long target =
                world.allReduce(world.rank() == 1 ? ProcessHandle.current().pid() : 0, Op.SUM);
        try (Window window = world.allocate(bytes + Long.BYTES, WindowOption.LONG_ATOMICS);
                Arena arena = world.newArena()) {
            if (world.rank() == 0) {
                MemorySegment source = arena.allocate(bytes).copyFrom(noise(0, bytes));
                MemorySegment back = arena.allocate(bytes);
                // Setting up the link takes the target's processor.
                world.connect(1);
                signal("STOP", target);
                try {
                    while (!isStopped(target)) {
                        Thread.sleep(10);
                    }
                    long copiedBefore = world.statistics().bytesCopied();
                    try (var _ = window.lockExclusive(1)) {
                        window.put(1, 0, source);
                    }
                    try (var _ = window.lockShared(1)) {
                        window.get(1, 0, back);
                    }
                    require(back.mismatch(source) == -1, "a get did not return what was put");
                    require(world.statistics().bytesCopied() == copiedBefore, "registered memory was copied");
                    try (var _ = window.lockAll()) {
                        for (long i = 0; i < 100; i++) {
                            require(window.fetchAndOp(1, bytes, JAVA_LONG, 1, Op.SUM) == i, "a wrong fetch-add");
                        }
                    }
                    require(isStopped(target), "the target ran");
                } finally {
                    signal("CONT", target);
                }
            }
            world.barrier();
            if (world.rank() == 1) {
                require(window.local().asSlice(0, bytes).mismatch(noise(0, bytes)) == -1, "the put is missing");
                require(window.local().get(JAVA_LONG, bytes) == 100, "fetch-adds are missing");
                System.out.println("rank 1 was served while stopped");
            }
        }
    }

    /** Only rank 1 asks for more than the limit; all must hear of it, and go on. */
    private static void windowTooLarge(Communicator world) {
        try (var _ = world.allocate(world.rank() == 1 ? 64 << 20 : 8)) {
            throw new AssertionError("the window was allocated");
        } catch (OutOfResourcesException e) {
            System.out.printf("rank %d was refused: %s%n", world.rank(), e.getMessage());
        }
        ring(world, 1 << 20);
    }

    private static MemorySegment noise(int seed, int bytes) {
        return MemorySegment.ofArray(
                new SplittableRandom(seed).longs(bytes / Long.BYTES).toArray());
    }

    private static void signal(String name, long process) throws Exception {
        Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process).start();
        require(kill.waitFor() == 0, "kill failed");
    }

    private static boolean isStopped(long process) throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process + "/task"))) {
            for (Path thread : threads.toList()) {
                if (!Files.readString(thread.resolve("status")).contains("(stopped)")) {
                    return false;
                }
            }
            return true;
        }
    }

    private static void require(boolean condition, String failure) {
        if (!condition) {
            throw new AssertionError(failure);
        }
    }
}
