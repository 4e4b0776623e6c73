package dev.oriel.ffm.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A mapped {@code memfd}. It has no name in any file system, so nothing is left behind however its users end. */
public final class SharedMemory implements AutoCloseable {
    private static final String LINK_PREFIX = "/memfd:oriel-";
    private static final int NO_FILE = -1;
    private static final ValueLayout.OfLong BIG_ENDIAN_LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    /**
     * How another process finds the memory. Descriptors and process ids get reused, but the random token does not.
     *
     * @param owner the name of the process's {@link DescriptorServer}
     */
    public record Handle(long pid, long owner, int descriptor, long token, long bytes) {
        public static final int BYTES = 4 * Long.BYTES + Integer.BYTES;
        public static final Handle NONE = new Handle(0, 0, NO_FILE, 0, 0);

        public static Handle readFrom(ByteBuffer in) {
            long token = in.getLong();
            return new Handle(in.getLong(), in.getLong(), in.getInt(), token, in.getLong());
        }

        /** The token of the handle whose bytes are at an offset. */
        public static long tokenAt(MemorySegment data, long at) {
            return data.get(BIG_ENDIAN_LONG, at);
        }

        public void writeTo(ByteBuffer out) {
            out.putLong(token).putLong(pid).putLong(owner).putInt(descriptor).putLong(bytes);
        }

        public byte[] toBytes() {
            ByteBuffer out = ByteBuffer.allocate(BYTES);
            writeTo(out);
            return out.array();
        }

        /** Whether the owner still has the memory open, as far as this process can tell without its help. */
        public boolean isReachable() {
            return isVisible() || (DescriptorServer.isInUse() && DescriptorServer.exists(owner));
        }

        public boolean isVisible() {
            return isNamedBy(path());
        }

        private String path() {
            return "/proc/" + pid + "/fd/" + descriptor;
        }

        private boolean isNamedBy(String link) {
            String name = targetOf(Path.of(link));
            return name.startsWith(LINK_PREFIX) && name.contains(HexFormat.of().toHexDigits(token));
        }
    }

    private final Handle handle;
    private final byte[] handleBytes;
    private final MemorySegment segment;
    private int file;
    private boolean closed;

    private SharedMemory(Handle handle, MemorySegment segment, int file) {
        this.handle = handle;
        handleBytes = handle.toBytes();
        this.segment = segment;
        this.file = file;
    }

    /**
     * Creates zeroed memory, all of it reserved.
     *
     * @throws ShortageException if there is no room for it
     */
    public static SharedMemory create(String purpose, long bytes) {
        return create(purpose, bytes, bytes);
    }

    /** As {@link #create}, for a caller that has another way if this returns null. */
    public static @Nullable SharedMemory tryCreate(String purpose, long bytes) {
        try {
            return create(purpose, bytes);
        } catch (ShortageException e) {
            return null;
        }
    }

    /** Creates memory of which only the start is reserved. */
    public static SharedMemory create(String purpose, long bytes, long reservedBytes) {
        long token = ByteBuffer.wrap(Linux.randomBytes(Long.BYTES)).getLong();
        int file = NO_FILE;
        MemorySegment mapping = null;
        try {
            file = Linux.createMemoryFile(
                    "oriel-" + purpose + "-" + HexFormat.of().toHexDigits(token));
            Linux.resize(file, bytes);
            Handle handle = new Handle(ProcessHandle.current().pid(), DescriptorServer.SELF, file, token, bytes);
            // Mapping a peer's memory takes a descriptor for a moment, so the last one must stay free.
            Linux.close(Linux.open("/proc/self/fd/" + file));
            mapping = Linux.map(file, bytes);
            Linux.reserveHugePages(file, mapping, reservedBytes);
            Linux.reserve(file, 0, reservedBytes);
            DescriptorServer.publish(token, file);
            return new SharedMemory(handle, mapping, file);
        } catch (Errno e) {
            if (mapping != null) {
                Linux.unmap(mapping);
            }
            if (file != NO_FILE) {
                Linux.close(file);
            }
            throw shortage(e, bytes);
        }
    }

    /**
     * Maps another process's memory, and keeps no descriptor.
     *
     * @throws ShortageException if no descriptor or address space is free
     */
    public static SharedMemory open(Handle handle) throws UnreachableMemoryException {
        int file = openFile(handle);
        try {
            return new SharedMemory(handle, Linux.map(file, handle.bytes()), NO_FILE);
        } catch (Errno e) {
            throw shortage(e, handle.bytes());
        } finally {
            Linux.close(file);
        }
    }

    /** As {@link #open}, for a caller that has another way if this returns null. */
    public static @Nullable SharedMemory tryOpen(Handle handle) {
        try {
            return open(handle);
        } catch (UnreachableMemoryException | ShortageException e) {
            return null;
        }
    }

    /** Finds the memory of one purpose that a process has made. */
    public static List<Handle> madeBy(long pid, String purpose, long bytes) {
        Pattern name = Pattern.compile(LINK_PREFIX + purpose + "-(\\p{XDigit}{16}).*");
        try (Stream<Path> links = Files.list(Path.of("/proc/" + pid + "/fd"))) {
            List<Handle> handles = new ArrayList<>();
            for (Path link : links.toList()) {
                Matcher found = name.matcher(targetOf(link));
                if (found.matches()) {
                    int descriptor = Integer.parseInt(String.valueOf(link.getFileName()));
                    handles.add(new Handle(pid, 0, descriptor, HexFormat.fromHexDigitsToLong(found.group(1)), bytes));
                }
            }
            return handles;
        } catch (IOException | UncheckedIOException goneOrNotOurs) {
            return List.of();
        }
    }

    /** Reserves more of another process's memory. */
    public void reserve(long offset, long bytes) throws UnreachableMemoryException {
        int reopened = openFile(handle);
        try {
            Linux.reserve(reopened, offset, bytes);
        } catch (Errno e) {
            throw shortage(e, bytes);
        } finally {
            Linux.close(reopened);
        }
    }

    public Handle handle() {
        return handle;
    }

    /** Writes the handle without allocating. */
    public void writeHandle(MemorySegment out, long at) {
        MemorySegment.copy(handleBytes, 0, out, JAVA_BYTE, at, Handle.BYTES);
    }

    /** The mapping, without lifetime checks: it must not be used after {@link #close}. */
    public MemorySegment segment() {
        return segment;
    }

    /** Closes the owner's memory, and frees it at once although others may still have it mapped. */
    public void discard() {
        try {
            Linux.discard(file, handle.bytes());
        } finally {
            close();
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            Linux.unmap(segment);
            if (file != NO_FILE) {
                DescriptorServer.unpublish(handle.token());
                Linux.close(file);
                file = NO_FILE;
            }
        }
    }

    static ShortageException shortage(Errno cause, long bytes) {
        String cure = cause.isOutOfDescriptors()
                ? "Raise the limit on open files (RLIMIT_NOFILE) with ulimit -n, or close windows"
                : "Ask for less memory, or raise the limits (ulimit -v, ulimit -f, vm.max_map_count, the job's memory)";
        return new ShortageException(
                "no room for " + bytes + " bytes of shared memory (" + cause.getMessage() + "). " + cure, cause);
    }

    private static int openFile(Handle handle) throws UnreachableMemoryException {
        // Looking first keeps us from opening a device or a pipe that took the descriptor's number.
        if (!handle.isVisible()) {
            if (DescriptorServer.isInUse()) {
                return DescriptorServer.fetch(handle);
            }
            throw new UnreachableMemoryException(handle.path() + " is gone or hidden", null);
        }
        int file;
        try {
            file = Linux.open(handle.path());
        } catch (Errno e) {
            if (e.isOutOfDescriptors()) {
                throw shortage(e, handle.bytes());
            }
            throw new UnreachableMemoryException(handle.path() + " cannot be opened", e);
        }
        if (!handle.isNamedBy("/proc/self/fd/" + file) || Linux.sizeOf(file) != handle.bytes()) {
            Linux.close(file);
            throw new UnreachableMemoryException(handle.path() + " has become another file", null);
        }
        return file;
    }

    private static String targetOf(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException goneOrNotOurs) {
            return "";
        }
    }
}
