import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Oriel;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Files and checkpoints on two mounts of one NFS export. Each job has two ranks, and each rank uses one mount.
 *
 * <pre>TwoMounts MOUNT MOUNT PREFIX (cases ROUNDS | killed JOB | requeued JOB)</pre>
 */
public class TwoMounts {
    /** Long enough for both ranks to write a range of the file. */
    private static final long LENGTH = (1 << 20) + 1000;

    private static List<Path> mounts;
    private static String prefix;
    private static int failures;

    public static void main(String[] arguments) {
        mounts = List.of(Path.of(arguments[0]), Path.of(arguments[1]));
        prefix = arguments[2] + "-";
        int number = Integer.parseInt(arguments[4]);
        switch (arguments[3]) {
            case "cases" -> {
                job("a file that was just saved loads", TwoMounts::savesAndLoads);
                job("a file that the other host made loads", TwoMounts::loadsFromANewFolder);
                job("a job saves", world -> goesOn(world, world.rank(), 0));
                job("it restarts on the other host", world -> goesOn(world, 1 - world.rank(), 2));
                job("and on the first again", world -> goesOn(world, world.rank(), 4));
                job("a save that was not seen stays", TwoMounts::refusesTheSecondWriter);
                job("of two saves at once, one commits", world -> races(world, number));
            }
            case "killed" -> job("killed", world -> outlivesKills(world, number, true));
            case "requeued" -> job("requeued", world -> outlivesKills(world, number, false));
            default -> throw new IllegalArgumentException(arguments[3]);
        }
        System.out.println(failures == 0 ? "All passed" : failures + " failed");
        System.exit(failures == 0 ? 0 : 1);
    }

    private static void savesAndLoads(Communicator world) {
        try (GlobalArray u = arrayOn(world)) {
            for (int step = 1; step <= 2; step++) {
                fill(u, step).save(on(world.rank(), "u.npy"));
                fill(u, 0).load(on(world.rank(), "u.npy"));
                expectHolds(u, step);
            }
        }
    }

    private static void loadsFromANewFolder(Communicator world) {
        Path file = on(world.rank(), "new/u.npy");
        try (Communicator alone = world.split(world.rank(), 0);
                GlobalArray own = arrayOn(alone);
                GlobalArray u = arrayOn(world)) {
            expect(false, Files.exists(file));
            world.barrier();
            if (world.rank() == 0) {
                Files.createDirectory(file.getParent());
                fill(own, 7).save(file);
            }
            u.load(file);
            expectHolds(u, 7);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void goesOn(Communicator world, int mount, int from) {
        Path folder = on(mount, "restarts");
        // This host now remembers what it found, as after a program's own look.
        Files.exists(folder.resolve("manifest.txt"));
        try (GlobalArray u = arrayOn(world);
                Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
            expect((long) from, checkpoint.savedStep().isPresent() ? checkpoint.restore(world, u) : 0);
            expectHolds(u, from);
            if (from > 0) {
                checkpoint.restore(world, (_, part) -> expect((byte) from, part.get(JAVA_BYTE, 0)));
            }
            for (int step = from + 1; step <= from + 2; step++) {
                checkpoint.save(step, MemorySegment.ofArray(new byte[] {(byte) step}), fill(u, step));
            }
        }
    }

    /** Each rank plays a job of its own. */
    private static void refusesTheSecondWriter(Communicator world) {
        Path folder = on(world.rank(), "two-jobs");
        try (Communicator alone = world.split(world.rank(), 0);
                GlobalArray u = arrayOn(alone);
                Checkpoint checkpoint = Checkpoint.onDisk(alone, folder)) {
            // The second writer's host remembers first that there was no manifest, and then an older one.
            for (int step = 25; step <= 26; step++) {
                world.barrier();
                if (world.rank() == 0) {
                    checkpoint.save(step, fill(u, step));
                }
                world.barrier();
                if (world.rank() == 1) {
                    expect(false, saves(checkpoint, 1, u));
                }
                world.barrier();
                expect((long) step, checkpoint.restore(alone, u));
                expectHolds(u, step);
                expectFiles(folder, 2);
            }
        }
    }

    /** The ranks part as the halves of a split network do, after a save that both have seen. */
    private static void races(Communicator world, int rounds) {
        Path folder = on(world.rank(), "halves");
        try (Communicator half = world.split(world.rank(), 0);
                GlobalArray u = arrayOn(half);
                Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
            checkpoint.save(0, MemorySegment.NULL);
            for (int round = 1; round <= rounds; round++) {
                int step = 2 * round + world.rank();
                world.barrier();
                boolean saved = saves(checkpoint, step, u);
                expect(1L, world.allReduce(saved ? 1 : 0, Op.SUM));
                long confirmed = world.allReduce(saved ? step : 0, Op.MAX);
                expect(confirmed, checkpoint.restore(half, u));
                expectHolds(u, confirmed);
                expectFiles(folder, 2);
            }
        }
    }

    /** Job n finds step n - 1 and saves step n. One that dies does so as soon as its next save has a file. */
    private static void outlivesKills(Communicator world, int job, boolean dies) {
        Path folder = on(world.rank(), "kills");
        try (GlobalArray u = arrayOn(world);
                Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
            expect(job - 1L, job > 1 ? checkpoint.restore(world, u) : 0);
            expectHolds(u, job - 1);
            checkpoint.save(job, fill(u, job));
            expectFiles(folder, 2);
            if (dies) {
                world.barrier();
                if (world.rank() == 0) {
                    Thread.ofPlatform().start(() -> {
                        while (namesIn(folder).stream().filter(name -> name.endsWith(".npy")).count() < 2) {
                            Thread.yield();
                        }
                        Runtime.getRuntime().halt(137);
                    });
                }
                checkpoint.save(-1, u, u, u, u, u, u, u, u);
            }
        }
    }

    private static void job(String name, Consumer<Communicator> program) {
        try {
            Oriel.runLocal(2, program::accept);
            System.out.println("  ok: " + name);
        } catch (RuntimeException e) {
            failures++;
            System.out.println("  FAILED: " + name + ": " + e);
        }
    }

    private static boolean saves(Checkpoint checkpoint, int step, GlobalArray u) {
        try {
            checkpoint.save(step, fill(u, step));
            return true;
        } catch (UncheckedIOException e) {
            if (!e.getMessage().contains("another job")) {
                throw e;
            }
            return false;
        }
    }

    private static Path on(int mount, String name) {
        return mounts.get(mount).resolve(prefix + name);
    }

    private static GlobalArray arrayOn(Communicator members) {
        return GlobalArray.of(JAVA_BYTE, LENGTH).create(members);
    }

    private static GlobalArray fill(GlobalArray u, int step) {
        u.local().fill((byte) step);
        return u;
    }

    private static void expectHolds(GlobalArray u, long step) {
        MemorySegment expected = MemorySegment.ofArray(new byte[(int) u.local().byteSize()]);
        expect(-1L, expected.fill((byte) step).mismatch(u.local()));
    }

    private static void expectFiles(Path folder, int count) {
        List<String> names = namesIn(folder);
        if (names.size() != count) {
            throw new IllegalStateException("expected " + count + " files, but found " + names);
        }
    }

    private static List<String> namesIn(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString()).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void expect(Object expected, Object found) {
        if (!Objects.equals(expected, found)) {
            throw new IllegalStateException("expected " + expected + ", but found " + found);
        }
    }
}
