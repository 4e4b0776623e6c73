package dev.oriel.ffm.jdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArenaHooksTest {
    /** glibc gives so large a block its own mapping, and unmaps that when the block is freed. */
    private static final long LARGE_BYTES = 33 << 20;

    @Test
    void aHookRunsBeforeTheArenaFreesWhatItHadAllocated() {
        List<Boolean> mapped = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            long address = arena.allocate(LARGE_BYTES).address();
            ArenaHooks.onClose(arena.scope(), () -> mapped.add(isMapped(address)));
        }
        assertEquals(List.of(true), mapped);
    }

    @Test
    void memoryThatIsNewerThanTheFirstHookIsGuardedToo(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("newer");
        List<Boolean> mapped = new ArrayList<>();
        try (Arena arena = Arena.ofShared();
                FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE)) {
            var _ = ArenaHooks.add(arena.allocate(8), () -> {});
            MemorySegment newer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena);
            var _ = ArenaHooks.add(newer, () -> mapped.add(mappings().contains(file.toString())));
        }
        assertEquals(true, mapped.getFirst());
        assertFalse(mappings().contains(file.toString()));
    }

    @Test
    void hooksRunNewestFirstUnlessTheyAreRemoved() {
        List<String> ran = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            ArenaHooks.onClose(arena.scope(), () -> ran.add("oldest"));
            MemorySegment memory = arena.allocate(8);
            ArenaHooks.add(memory, () -> ran.add("removed")).run();
            var _ = ArenaHooks.add(memory, () -> ran.add("middle"));
            ArenaHooks.onClose(arena.scope(), () -> ran.add("newest"));
        }
        assertEquals(List.of("newest", "middle", "oldest"), ran);
    }

    private static boolean isMapped(long address) {
        return mappings()
                .lines()
                .map(line -> line.split("[- ]", 3))
                .anyMatch(range -> Long.parseUnsignedLong(range[0], 16) <= address
                        && address < Long.parseUnsignedLong(range[1], 16));
    }

    private static String mappings() {
        try {
            return Files.readString(Path.of("/proc/self/maps"), ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
