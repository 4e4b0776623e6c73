package dev.oriel.tools;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.UnreachableMemoryException;
import dev.oriel.runtime.Tools;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A copy of the status that a rank keeps in shared memory for {@code oriel top}. The rank rewrites it ten times a
 * second. A reader needs no help from the rank, so it can also read the page of a stopped one.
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
        UNCONFIRMED_FRAGMENTS,
        /** For how long operations and their bytes have been counted. They are only while a reader watches. */
        COUNTED_MILLIS,
        /** Until when a reader watches, by the wall clock. It is the one figure that readers write. */
        WATCHED_UNTIL_MILLIS;

        @SuppressWarnings("EnumOrdinal") // Tools.STATUS_PAGE names the version of this format.
        long offset() {
            return FIGURES + (long) ordinal() * Long.BYTES;
        }
    }

    static final int TEXT_BYTES = 512;

    /** A sequence lock: the version is odd while the rank writes. Texts end with a zero byte. */
    private static final MemoryLayout LAYOUT = MemoryLayout.structLayout(
            JAVA_LONG.withName("version"),
            MemoryLayout.sequenceLayout(31, JAVA_LONG).withName("figures"),
            MemoryLayout.sequenceLayout(TEXT_BYTES, JAVA_BYTE).withName("epochs"),
            MemoryLayout.sequenceLayout(TEXT_BYTES, JAVA_BYTE).withName("waits"));

    private static final long BYTES = LAYOUT.byteSize();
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

    /** The pages of all ranks on this host that this user may see, by job and rank. It watches them for a while. */
    public static List<StatusPage> readAll(Duration watch) {
        long untilMillis = System.currentTimeMillis() + watch.toMillis();
        return ProcessHandle.allProcesses()
                .flatMap(process -> SharedMemory.madeBy(process.pid(), Tools.STATUS_PAGE, BYTES).stream())
                .flatMap(handle -> read(handle, untilMillis).stream())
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

    /** If the rank was stopped while it wrote, the copy mixes old and new values, which is better than none. */
    private static Optional<StatusPage> read(SharedMemory.Handle handle, long untilMillis) {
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
            long watched = Figure.WATCHED_UNTIL_MILLIS.offset();
            memory.segment().set(JAVA_LONG, watched, Math.max(untilMillis, copy.get(JAVA_LONG, watched)));
            return copy.get(JAVA_LONG, VERSION) < 2
                    ? Optional.empty()
                    : Optional.of(new StatusPage(handle.pid(), copy));
        } catch (UnreachableMemoryException endedMeanwhile) {
            return Optional.empty();
        }
    }
}
