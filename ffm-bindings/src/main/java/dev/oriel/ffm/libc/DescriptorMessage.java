package dev.oriel.ffm.libc;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.util.OptionalInt;

/** One byte with one descriptor attached, as {@code unix(7)} and {@code cmsg(3)} describe. */
final class DescriptorMessage {
    private static final int SCM_RIGHTS = 1;
    private static final int MSG_CTRUNC = 8;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;

    /** {@code struct msghdr}. */
    private static final StructLayout HEADER = MemoryLayout.structLayout(
            JAVA_LONG.withName("name"),
            JAVA_INT.withName("namelen"),
            MemoryLayout.paddingLayout(4),
            JAVA_LONG.withName("iov"),
            JAVA_LONG.withName("iovlen"),
            JAVA_LONG.withName("control"),
            JAVA_LONG.withName("controllen"),
            JAVA_INT.withName("flags"),
            MemoryLayout.paddingLayout(4));

    /** {@code struct cmsghdr} and its data. */
    private static final StructLayout CONTROL = MemoryLayout.structLayout(
            JAVA_LONG.withName("len"),
            JAVA_INT.withName("level"),
            JAVA_INT.withName("type"),
            JAVA_INT.withName("descriptor"),
            MemoryLayout.paddingLayout(4));

    private DescriptorMessage() {}

    static void send(int socket, int file) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment control = arena.allocate(CONTROL);
            control.set(JAVA_LONG, at(CONTROL, "len"), at(CONTROL, "descriptor") + Integer.BYTES);
            control.set(JAVA_INT, at(CONTROL, "level"), UnixSocket.SOL_SOCKET);
            control.set(JAVA_INT, at(CONTROL, "type"), SCM_RIGHTS);
            control.set(JAVA_INT, at(CONTROL, "descriptor"), file);
            Libc.callLong("sendmsg", socket, headerFor(control, arena).address(), UnixSocket.MSG_NOSIGNAL);
        }
    }

    static OptionalInt receive(int socket) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment control = arena.allocate(CONTROL);
            MemorySegment header = headerFor(control, arena);
            if (Libc.callLong("recvmsg", socket, header.address(), MSG_CMSG_CLOEXEC) == 0) {
                throw new Errno("recvmsg", Errno.ECONNRESET);
            }
            if ((header.get(JAVA_INT, at(HEADER, "flags")) & MSG_CTRUNC) != 0) {
                // That is all that the kernel says of a descriptor for which this process has no room.
                throw new Errno("recvmsg", Errno.EMFILE);
            }
            return control.get(JAVA_INT, at(CONTROL, "type")) == SCM_RIGHTS
                    ? OptionalInt.of(control.get(JAVA_INT, at(CONTROL, "descriptor")))
                    : OptionalInt.empty();
        }
    }

    private static MemorySegment headerFor(MemorySegment control, Arena arena) {
        MemorySegment header = arena.allocate(HEADER);
        MemorySegment oneByte = arena.allocateFrom(JAVA_LONG, arena.allocate(1).address(), 1);
        header.set(JAVA_LONG, at(HEADER, "iov"), oneByte.address());
        header.set(JAVA_LONG, at(HEADER, "iovlen"), 1);
        header.set(JAVA_LONG, at(HEADER, "control"), control.address());
        header.set(JAVA_LONG, at(HEADER, "controllen"), control.byteSize());
        return header;
    }

    private static long at(StructLayout struct, String field) {
        return struct.byteOffset(groupElement(field));
    }
}
