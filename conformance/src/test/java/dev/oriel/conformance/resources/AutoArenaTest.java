package dev.oriel.conformance.resources;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertPattern;
import static dev.oriel.conformance.Data.fill;

import dev.oriel.Communicator;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.OnEveryTransport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

class AutoArenaTest {
    private static final int BYTES = 1 << 20;

    @OnEveryTransport(ranks = 2, fabrics = Fabric.SHM)
    void itsMemoryLastsAsLongAsOneSliceAndNoLonger(Communicator world) {
        MemorySegment[] held = {world.newAutoArena().allocate(BYTES).asSlice(0, 100)};
        String start = "%x-".formatted(held[0].address());
        String mapping = mappings().stream()
                .filter(line -> line.startsWith(start))
                .findFirst()
                .orElseThrow();
        fill(held[0], 1);
        System.gc();
        assertPattern(1, held[0]);
        held[0] = null;
        eventually(() -> {
            System.gc();
            return !mappings().contains(mapping);
        });
    }

    private static List<String> mappings() {
        try {
            return Files.readAllLines(Path.of("/proc/self/maps"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
