package dev.oriel.ffm.pmix;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.oriel.ffm.libc.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.util.Arrays;

/**
 * A session with the launcher's PMIx server, through the site's libpmix. The layouts and constants are those of {@code
 * pmix_common.h}, which the PMIx standard's ABI fixes. A call that fails throws {@link IllegalStateException}.
 */
@SuppressWarnings("restricted")
public final class Pmix {
    private static final StructLayout PROCESS = MemoryLayout.structLayout(
            MemoryLayout.sequenceLayout(256, JAVA_BYTE).withName("nspace"), JAVA_INT.withName("rank"));
    /** The union is shown as the byte object, its member with two fields. */
    private static final StructLayout VALUE = MemoryLayout.structLayout(
            JAVA_SHORT.withName("type"),
            MemoryLayout.paddingLayout(6),
            JAVA_LONG.withName("data"),
            JAVA_LONG.withName("size"),
            MemoryLayout.paddingLayout(8));

    private static final StructLayout INFO = MemoryLayout.structLayout(
            MemoryLayout.sequenceLayout(512, JAVA_BYTE).withName("key"),
            JAVA_INT.withName("flags"),
            MemoryLayout.paddingLayout(4),
            VALUE.withName("value"));

    private static final long RANK = PROCESS.byteOffset(groupElement("rank"));
    private static final long TYPE = VALUE.byteOffset(groupElement("type"));
    private static final long DATA = VALUE.byteOffset(groupElement("data"));
    private static final long SIZE = VALUE.byteOffset(groupElement("size"));
    private static final long INFO_VALUE = INFO.byteOffset(groupElement("value"));

    private static final short PMIX_BOOL = 1;
    private static final short PMIX_UINT32 = 14;
    private static final short PMIX_BYTE_OBJECT = 27;
    private static final int PMIX_GLOBAL = 3;
    private static final int PMIX_RANK_WILDCARD = -2;

    private final SymbolLookup library;
    private final MemorySegment self = Arena.ofAuto().allocate(PROCESS);

    /**
     * Loads the library for good, since it starts a thread, and connects.
     *
     * @throws IllegalArgumentException if the library cannot be loaded
     */
    public Pmix(String libraryNameOrPath) {
        library = SymbolLookup.libraryLookup(libraryNameOrPath, Arena.global());
        call("PMIx_Init", self.address());
    }

    public int rank() {
        return self.get(JAVA_INT, RANK);
    }

    public int jobSize() {
        MemorySegment value = fetch(PMIX_RANK_WILDCARD, "pmix.job.size", PMIX_UINT32);
        int size = value.get(JAVA_INT, DATA);
        free(value.address());
        return size;
    }

    /** Publishes some bytes, at least one, for every rank to get after the next fence. */
    public void put(String key, byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocate(VALUE);
            value.set(JAVA_SHORT, TYPE, PMIX_BYTE_OBJECT);
            value.set(JAVA_LONG, DATA, arena.allocateFrom(JAVA_BYTE, bytes).address());
            value.set(JAVA_LONG, SIZE, bytes.length);
            call("PMIx_Put", PMIX_GLOBAL, arena.allocateFrom(key).address(), value.address());
            call("PMIx_Commit");
        }
    }

    /** Waits for all ranks and collects what they put, so that no get has to ask another host. */
    public void fence() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment collect = arena.allocate(INFO);
            collect.setString(0, "pmix.collect");
            collect.set(JAVA_SHORT, INFO_VALUE + TYPE, PMIX_BOOL);
            collect.set(JAVA_BOOLEAN, INFO_VALUE + DATA, true);
            call("PMIx_Fence", 0, 0, collect.address(), 1);
        }
    }

    public byte[] get(int rank, String key) {
        MemorySegment value = fetch(rank, key, PMIX_BYTE_OBJECT);
        MemorySegment data = MemorySegment.ofAddress(value.get(JAVA_LONG, DATA));
        byte[] bytes = data.reinterpret(value.get(JAVA_LONG, SIZE)).toArray(JAVA_BYTE);
        free(data.address());
        free(value.address());
        return bytes;
    }

    public void finish() {
        call("PMIx_Finalize");
    }

    public void abort(int exitStatus, String reason) {
        try (Arena arena = Arena.ofConfined()) {
            call("PMIx_Abort", exitStatus, arena.allocateFrom(reason).address());
        }
    }

    private MemorySegment fetch(int rank, String key, short type) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment owner = arena.allocate(PROCESS).copyFrom(self);
            owner.set(JAVA_INT, RANK, rank);
            MemorySegment result = arena.allocate(ADDRESS);
            call("PMIx_Get", owner.address(), arena.allocateFrom(key).address(), 0, 0, result.address());
            MemorySegment value = result.get(ADDRESS, 0).reinterpret(VALUE.byteSize());
            if (value.get(JAVA_SHORT, TYPE) != type) {
                throw new IllegalStateException("PMIx_Get of " + key + " gave type " + value.get(JAVA_SHORT, TYPE));
            }
            return value;
        }
    }

    /** Before version 4.2, libpmix has no function that releases a value, only a macro that calls {@code free}. */
    private static void free(long address) {
        Libc.callUnchecked(Libc.function("free"), address, 0, 0, 0, 0);
    }

    /** Arguments left out are zero. */
    private void call(String name, long... arguments) {
        long[] all = Arrays.copyOf(arguments, 5);
        int status = (int) Libc.callUnchecked(function(name), all[0], all[1], all[2], all[3], all[4]);
        if (status != 0) {
            long text = Libc.callUnchecked(function("PMIx_Error_string"), status, 0, 0, 0, 0);
            throw new IllegalStateException(name + ": "
                    + MemorySegment.ofAddress(text)
                            .reinterpret(Integer.MAX_VALUE)
                            .getString(0));
        }
    }

    private MemorySegment function(String name) {
        return library.find(name).orElseThrow(() -> new IllegalArgumentException("the library has no " + name));
    }
}
