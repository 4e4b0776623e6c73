package dev.oriel.conformance.data;

import static dev.oriel.conformance.data.Cells.assertAllRefuse;
import static dev.oriel.conformance.data.NpyFileTest.namesIn;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Job;
import dev.oriel.conformance.Scale;
import dev.oriel.data.Checkpoint;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The folder and its format. */
class DiskCheckpointTest {
    private static final String MANIFEST = "manifest.txt";

    @TempDir
    Path folder;

    /** The sample is what three ranks of the first release with this format saved. It must never be changed. */
    @Test
    void formatOneOpensOnAnyNumberOfRanks() throws IOException {
        copySample();
        for (int ranks : new int[] {1, 2, 5}) {
            Job.on(Fabric.SHM, ranks).run(this::assertHoldsTheSample);
        }
        Path manifest = folder.resolve(MANIFEST);
        Files.writeString(manifest, Files.readString(manifest).replace("\n", "\r\n"));
        Job.on(Fabric.SHM, 1).run(this::assertHoldsTheSample);
    }

    /** Four ranks of release 0.1.0 saved this sample from a {@code DistributedArray} of 5 rows and 7 columns. */
    @Test
    void aSavedMatrixRestoresIntoAnArrayOfDoubles() throws IOException {
        copySample("checkpoint-format-1-matrix");
        Job.on(Fabric.SHM, 3).run(world -> {
            try (GlobalArray matrix = GlobalArray.of(JAVA_DOUBLE, 5, 7).create(world);
                    Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                assertEquals(7, checkpoint.restore(world, matrix));
                double[] seen = new double[5 * 7];
                matrix.get(Cells.whole(matrix), MemorySegment.ofArray(seen));
                assertArrayEquals(
                        IntStream.range(0, 5 * 7).mapToDouble(i -> i / 4.0).toArray(), seen);
            }
        });
    }

    @Tag(Scale.FULL_SPEED_ONLY)
    @Test
    void pythonReadsAndChecksASave() throws IOException {
        Path nested = Files.createDirectories(folder.resolve("a")).resolve("b/c");
        Job.on(Fabric.TCP, 3).run(world -> {
            try (GlobalArray u = GlobalArray.of(JAVA_LONG, 700, 601).create(world);
                    Checkpoint checkpoint = Checkpoint.onDisk(world, nested)) {
                checkpoint.save(1, u, u);
                Files.writeString(nested.resolve("notes.npy"), "the user's own");
                Cells.fill(u, 0);
                checkpoint.save(2, MemorySegment.ofArray(new int[300_000 * world.rank()]), u);
            }
        });
        assertEquals(6, namesIn(nested).size(), namesIn(nested).toString());
        NumPy.run(nested, """
                import zlib
                *lines, end = open('manifest.txt').readlines()
                assert lines[:2] == ['oriel checkpoint format 1\\n', 'step 2\\n']
                assert end == 'end crc32 %08x\\n' % zlib.crc32(''.join(lines).encode())
                entries = [line.split() for line in lines[2:]]
                for _, name, _, size, _, crc in entries:
                    data = open(name, 'rb').read()
                    assert (len(data), zlib.crc32(data)) == (int(size), int(crc, 16)), name
                assert np.array_equal(np.load(entries[0][1]), np.arange(700 * 601).reshape(700, 601))
                assert [np.load(entry[1]).size for entry in entries[1:]] == [0, 1200000, 2400000]
                """);
    }

    @Test
    void anyDamageIsFoundBeforeAnArrayChanges() throws IOException {
        copySample();
        List<String> names = namesIn(folder);
        Job.on(Fabric.SHM, 2).run(world -> {
            try (GlobalArray u = GlobalArray.of(JAVA_LONG, 3, 4).create(world);
                    GlobalArray v = GlobalArray.of(JAVA_LONG, 5).create(world);
                    Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                Cells.fill(u, 9);
                for (String name : names) {
                    Path file = folder.resolve(name);
                    byte[] whole = Files.readAllBytes(file);
                    for (byte[] damaged : List.of(
                            flipped(whole, 3),
                            flipped(whole, 32),
                            flipped(whole, whole.length - 2),
                            Arrays.copyOf(whole, whole.length / 2),
                            Arrays.copyOf(whole, whole.length + 1))) {
                        write(world, file, damaged);
                        assertAllRefuse(
                                world,
                                UncheckedIOException.class,
                                name.startsWith("part")
                                        ? () -> checkpoint.restore(world, (_, _) -> {
                                            throw new AssertionError("no restorer may run");
                                        })
                                        : () -> checkpoint.restore(world, u, v),
                                name,
                                "damaged");
                        Cells.assertHolds(u, 9);
                    }
                    write(world, file, whole);
                }
            }
        });
    }

    @Test
    void aLaterFormatIsNeitherReadNorReplaced() throws IOException {
        copySample();
        Path manifest = folder.resolve(MANIFEST);
        Files.writeString(manifest, Files.readString(manifest).replace("format 1", "format 2"));
        List<String> before = namesIn(folder);
        Job.on(Fabric.SHM, 2).run(world -> {
            try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                assertAllRefuse(world, UncheckedIOException.class, checkpoint::savedStep, "version 2");
                assertAllRefuse(
                        world, UncheckedIOException.class, () -> checkpoint.save(1, MemorySegment.NULL), "version 2");
            }
        });
        assertEquals(before, namesIn(folder));
    }

    @Test
    void aDamagedCheckpointCanBeReplaced() throws IOException {
        copySample();
        Path manifest = folder.resolve(MANIFEST);
        Files.writeString(manifest, Files.readString(manifest).replace("step 42", "step 43"));
        Job.on(Fabric.SHM, 2).run(world -> {
            try (Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
                assertAllRefuse(world, UncheckedIOException.class, checkpoint::savedStep, "damaged");
                Parts.save(checkpoint, world, 5);
                assertEquals(5, Parts.restore(checkpoint, world, 2));
            }
        });
        assertEquals(3, namesIn(folder).size());
    }

    /** A copy with other times stands for one folder as another host of GPFS sees it. */
    @Test
    void hostsMaySeeDifferentTimes(@TempDir Path copy) throws IOException {
        copySample();
        for (String name : namesIn(folder)) {
            Files.setLastModifiedTime(Files.copy(folder.resolve(name), copy.resolve(name)), FileTime.fromMillis(0));
        }
        Job.on(Fabric.SHM, 2).run(world -> assertHoldsTheSample(world, world.rank() == 0 ? folder : copy));
    }

    private void assertHoldsTheSample(Communicator world) {
        assertHoldsTheSample(world, folder);
    }

    private static void assertHoldsTheSample(Communicator world, Path folder) {
        try (GlobalArray u = GlobalArray.of(JAVA_LONG, 3, 4).create(world);
                GlobalArray v = GlobalArray.of(JAVA_LONG, 5).create(world);
                Checkpoint checkpoint = Checkpoint.onDisk(world, folder)) {
            assertEquals(42, checkpoint.savedStep().orElseThrow());
            assertEquals(42, checkpoint.restore(world, u, v));
            Cells.assertHolds(u, 1);
            Cells.assertHolds(v, 2);
            long[] parts = {0};
            checkpoint.restore(world, (oldRank, data) -> {
                assertEquals(world.rank(), oldRank % world.size());
                assertEquals("part " + oldRank, new String(data.toArray(JAVA_BYTE), UTF_8));
                assertTrue(data.isReadOnly());
                parts[0]++;
            });
            assertEquals(3, world.allReduce(parts[0], Op.SUM));
        }
    }

    private void copySample() throws IOException {
        copySample("checkpoint-format-1");
    }

    private void copySample(String sample) throws IOException {
        copySampleFile(sample, MANIFEST);
        for (var name : Pattern.compile("\\S+\\.npy")
                .matcher(Files.readString(folder.resolve(MANIFEST)))
                .results()
                .toList()) {
            copySampleFile(sample, name.group());
        }
    }

    private void copySampleFile(String sample, String name) throws IOException {
        try (InputStream file = DiskCheckpointTest.class.getResourceAsStream("/" + sample + "/" + name)) {
            Files.copy(file, folder.resolve(name));
        }
    }

    private static byte[] flipped(byte[] bytes, int at) {
        byte[] copy = bytes.clone();
        copy[at] ^= 1;
        return copy;
    }

    private static void write(Communicator world, Path file, byte[] bytes) throws IOException {
        world.barrier();
        if (world.rank() == 0) {
            Files.write(file, bytes);
        }
        world.barrier();
    }
}
