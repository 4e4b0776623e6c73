package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.shm.SharedMemory;
import dev.oriel.shm.UnreachableMemoryException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What a rank shows of itself in shared memory, for {@code oriel top}. The counts are since the rank joined.
 *
 * @param job the process id of the job's rank 0, on whatever host that is
 * @param outstanding fragments that this rank has sent to windows, and that are not yet confirmed
 * @param millis when the rank wrote this, by the wall clock
 */
public record StatusPage(
        long pid,
        long job,
        long rank,
        long size,
        long millis,
        long fragmentsSent,
        long fragmentsReceived,
        long bytesSent,
        long directOperations,
        long outstanding,
        String routes,
        String epochs,
        String waits) {
    static final String PURPOSE = "status";
    static final long BYTES = 4096;

    private static final int MAX_TEXT_CHARS = 300;
    private static final int READ_ATTEMPTS = 100;
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    /** The pages of all ranks on this host that this user may see. */
    public static List<StatusPage> readAll() {
        return ProcessHandle.allProcesses()
                .flatMap(process -> SharedMemory.madeBy(process.pid(), PURPOSE, BYTES).stream())
                .flatMap(handle -> read(handle).stream())
                .sorted(Comparator.comparingLong(StatusPage::job).thenComparingLong(StatusPage::rank))
                .toList();
    }

    /** The first long is odd while the rest is being written, and 0 before the first time. */
    void writeTo(MemorySegment page) {
        long version = page.get(JAVA_LONG, 0);
        LONG.setVolatile(page, 0L, version + 1);
        VarHandle.storeStoreFence();
        ByteBuffer out = page.asSlice(Long.BYTES).asByteBuffer();
        for (long number : new long[] {
            job, rank, size, millis, fragmentsSent, fragmentsReceived, bytesSent, directOperations, outstanding
        }) {
            out.putLong(number);
        }
        for (String text : List.of(routes, epochs, waits)) {
            byte[] bytes =
                    text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(UTF_8);
            out.putShort((short) bytes.length).put(bytes);
        }
        LONG.setRelease(page, 0L, version + 2);
    }

    private static Optional<StatusPage> read(SharedMemory.Handle handle) {
        try (SharedMemory memory = SharedMemory.open(handle)) {
            for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++, Thread.yield()) {
                long version = (long) LONG.getVolatile(memory.segment(), 0L);
                ByteBuffer in =
                        ByteBuffer.wrap(memory.segment().asSlice(Long.BYTES).toArray(JAVA_BYTE));
                VarHandle.loadLoadFence();
                if (version != 0 && version % 2 == 0 && version == (long) LONG.getVolatile(memory.segment(), 0L)) {
                    return Optional.of(new StatusPage(
                            handle.pid(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            text(in),
                            text(in),
                            text(in)));
                }
            }
            return Optional.empty();
        } catch (UnreachableMemoryException endedMeanwhile) {
            return Optional.empty();
        }
    }

    private static String text(ByteBuffer in) {
        byte[] bytes = new byte[in.getShort()];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }
}
