import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** What a cube of doubles costs, and its save beside one process that writes and syncs as much: FOLDER SIDE. */
public class ArrayCosts {
    private static final int ROUNDS = 7;
    private static final int WARMING_UPDATES = 300;

    private interface Step {
        void run() throws IOException;
    }

    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        long side = Long.parseLong(arguments[1]);
        long bytes = side * side * side * Double.BYTES;
        var cube = GlobalArray.of(JAVA_DOUBLE, side, side, side);
        try (Communicator world = Oriel.join();
                GlobalArray u = cube.ghosts(1).periodic(0, 1, 2).create(world);
                GlobalArray other = GlobalArray.of(JAVA_DOUBLE, side, side, side).grid(1, 0, 1).create(world);
                Checkpoint checkpoint = Checkpoint.onDisk(world, folder.resolve("checkpoint" + side))) {
            u.local().fill((byte) 1);
            Path file = folder.resolve("u.npy");
            Path plain = folder.resolve("plain");
            String[] names = {"plain write", "save", "load", "checkpoint", "copyFrom", "updateGhosts"};
            Step[] steps = {
                () -> writePlainly(world, plain, bytes),
                () -> u.save(file),
                () -> u.load(file),
                () -> checkpoint.save(0, u),
                () -> other.copyFrom(u),
                u::updateGhosts
            };
            for (int i = 0; i < WARMING_UPDATES; i++) {
                u.updateGhosts();
            }
            double[][] millis = new double[steps.length][ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                for (int step = 0; step < steps.length; step++) {
                    millis[step][round] = time(world, steps[step]);
                    // Each writer gets the pages that the last one had: on a virtual machine, others cost more.
                    if (world.rank() == 0 && !names[step].equals("save")) {
                        Files.deleteIfExists(plain);
                        Files.deleteIfExists(file);
                    }
                }
            }
            long peak = world.allReduce(ownMebibytes(), Op.MAX);
            if (world.rank() == 0) {
                System.out.printf(
                        "%d MiB on %d ranks, each with %d MiB besides the arrays%n", bytes >> 20, world.size(), peak);
                for (int step = 0; step < steps.length; step++) {
                    double[] sorted = Arrays.stream(millis[step]).sorted().toArray();
                    System.out.printf(
                            "  %-13s %8.1f ms, from %.1f to %.1f%n",
                            names[step], sorted[ROUNDS / 2], sorted[0], sorted[ROUNDS - 1]);
                }
            }
        }
    }

    private static double time(Communicator world, Step step) throws IOException {
        world.barrier();
        long start = System.nanoTime();
        step.run();
        world.barrier();
        return (System.nanoTime() - start) / 1e6;
    }

    private static void writePlainly(Communicator world, Path file, long bytes) throws IOException {
        if (world.rank() != 0) {
            return;
        }
        try (Arena arena = Arena.ofConfined();
                FileChannel out = FileChannel.open(file, CREATE_NEW, WRITE)) {
            MemorySegment chunk = arena.allocate(1 << 20).fill((byte) 1);
            for (long done = 0; done < bytes; ) {
                ByteBuffer rest = chunk.asSlice(0, Math.min(chunk.byteSize(), bytes - done)).asByteBuffer();
                done += out.write(rest);
            }
            out.force(true);
        }
    }

    /** Arrays are shared memory, which this leaves out. */
    private static long ownMebibytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssAnon"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
                .sum();
    }
}
