package dev.oriel.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.UnreachableMemoryException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SharedMemoryTest {
    @Test
    void isOpenToItsOwnerAlone() throws IOException {
        try (SharedMemory memory = SharedMemory.create("test", 4096)) {
            Path file = Path.of("/proc/self/fd/" + memory.handle().descriptor());
            assertEquals("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        }
    }

    @Test
    void aDescriptorThatWasReusedIsNotMapped() {
        try (SharedMemory memory = SharedMemory.create("test", 4096)) {
            SharedMemory.Handle real = memory.handle();
            assertThrows(
                    UnreachableMemoryException.class,
                    () -> SharedMemory.open(new SharedMemory.Handle(
                            real.pid(), real.owner(), real.descriptor(), real.token() + 1, 4096)));
            assertThrows(
                    UnreachableMemoryException.class,
                    () -> SharedMemory.open(
                            new SharedMemory.Handle(real.pid(), real.owner(), real.descriptor(), real.token(), 8192)));
        }
    }

    @Property(tries = 50, seed = "1")
    void aRingDeliversEveryFragmentInOrderAndNeverJams(@ForAll long seed) {
        Random random = new Random(seed);
        MemorySegment memory = Arena.ofAuto().allocate(Ring.BYTES, 64);
        Ring writer = new Ring(memory);
        Ring reader = new Ring(memory);
        ArrayDeque<byte[]> sent = new ArrayDeque<>();
        for (int step = 0; step < 1000; step++) {
            assertTrue(!sent.isEmpty() || (writer.hasRoom() && reader.peek() == 0));
            if (sent.isEmpty() || (random.nextInt(5) < 3 && writer.hasRoom())) {
                byte[] fragment = new byte[8 << random.nextInt(13)];
                random.nextBytes(fragment);
                MemorySegment.copy(fragment, 0, memory, JAVA_BYTE, writer.fragmentOffset(), fragment.length);
                writer.publish(fragment.length);
                writer.clearAhead();
                sent.add(fragment);
            } else {
                assertArrayEquals(
                        sent.remove(),
                        memory.asSlice(reader.fragmentOffset(), reader.peek()).toArray(JAVA_BYTE));
                reader.consume((int) reader.peek());
            }
        }
    }
}
