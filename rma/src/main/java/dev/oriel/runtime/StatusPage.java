package dev.oriel.runtime;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.shm.SharedMemory;
import dev.oriel.shm.UnreachableMemoryException;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What a rank shows of itself in shared memory, for {@code oriel top}. The rank rewrites it ten times a second, and a
 * reader needs nothing from the rank, which may be stopped. An instance is a reader's copy.
 */
public final class StatusPage {
    /** The counts are since the rank joined its job. */
    public enum Figure {
        /** The process id of the job's rank 0, on whatever host that is. */
        JOB,
        RANK,
        SIZE,
        /** When the page was written, by the wall clock. */
        MILLIS,
        SHARED_MEMORY_LINKS,
        RDMA_LINKS,
        TCP_LINKS,
        OPERATIONS,
        OPERATION_BYTES,
        FRAGMENTS_SENT,
        FRAGMENTS_RECEIVED,
        BYTES_SENT,
        UNCONFIRMED_FRAGMENTS;

        @SuppressWarnings("EnumOrdinal") // The page's purpose names the version of this format.
        long offset() {
            return FIGURES + (long) ordinal() * Long.BYTES;
        }
    }

    static final String PURPOSE = "status1";
    static final int TEXT_BYTES = 512;

    /** The version is odd while the rest is being written. Texts end with a zero. */
    private static final MemoryLayout LAYOUT = MemoryLayout.structLayout(
            JAVA_LONG.withName("version"),
            MemoryLayout.sequenceLayout(31, JAVA_LONG).withName("figures"),
            MemoryLayout.sequenceLayout(TEXT_BYTES, JAVA_BYTE).withName("epochs"),
            MemoryLayout.sequenceLayout(TEXT_BYTES, JAVA_BYTE).withName("waits"));

    static final long BYTES = LAYOUT.byteSize();
    static final long VERSION = LAYOUT.byteOffset(groupElement("version"));
    static final long EPOCHS = LAYOUT.byteOffset(groupElement("epochs"));
    static final long WAITS = LAYOUT.byteOffset(groupElement("waits"));
    private static final long FIGURES = LAYOUT.byteOffset(groupElement("figures"));
    private static final int READ_ATTEMPTS = 100;

    private final long pid;
    private final MemorySegment copy;

    private StatusPage(long pid, MemorySegment copy) {
        this.pid = pid;
        this.copy = copy;
    }

    /** The pages of all ranks on this host that this user may see, by job and rank. */
    public static List<StatusPage> readAll() {
        return ProcessHandle.allProcesses()
                .flatMap(process -> SharedMemory.madeBy(process.pid(), PURPOSE, BYTES).stream())
                .flatMap(handle -> read(handle).stream())
                .sorted(Comparator.<StatusPage>comparingLong(page -> page.get(Figure.JOB))
                        .thenComparingLong(page -> page.get(Figure.RANK)))
                .toList();
    }

    public long pid() {
        return pid;
    }

    public long get(Figure figure) {
        return copy.get(JAVA_LONG, figure.offset());
    }

    public String epochs() {
        return copy.getString(EPOCHS);
    }

    public String waits() {
        return copy.getString(WAITS);
    }

    /** A rank that was stopped in the middle of writing gives a page of two ages, which is better than none. */
    private static Optional<StatusPage> read(SharedMemory.Handle handle) {
        try (SharedMemory memory = SharedMemory.open(handle)) {
            MemorySegment copy = MemorySegment.ofArray(new long[(int) BYTES / Long.BYTES]);
            for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
                long version = memory.segment().get(JAVA_LONG, VERSION);
                VarHandle.acquireFence();
                copy.copyFrom(memory.segment());
                VarHandle.acquireFence();
                if (version % 2 == 0 && version == memory.segment().get(JAVA_LONG, VERSION)) {
                    break;
                }
            }
            return copy.get(JAVA_LONG, VERSION) < 2
                    ? Optional.empty()
                    : Optional.of(new StatusPage(handle.pid(), copy));
        } catch (UnreachableMemoryException endedMeanwhile) {
            return Optional.empty();
        }
    }
}
