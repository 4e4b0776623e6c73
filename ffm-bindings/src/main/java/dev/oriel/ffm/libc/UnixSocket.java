package dev.oriel.ffm.libc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;

/**
 * A blocking Unix stream socket. The JDK's own cannot wrap an inherited descriptor, use the abstract namespace, which
 * leaves no file behind, or tell which process is at the other end. Every call throws {@link Errno} when it fails.
 */
public final class UnixSocket implements AutoCloseable {
    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;
    private static final int SOCK_CLOEXEC = 0x80000;
    static final int SOL_SOCKET = 1;
    private static final int SOCK_NONBLOCK = 0x800;
    private static final int SO_PEERCRED = Processor.current().peerCredentialsOption;
    private static final int SHUT_RDWR = 2;
    static final int MSG_NOSIGNAL = 0x4000;

    private final int descriptor;

    private UnixSocket(int descriptor) {
        this.descriptor = descriptor;
    }

    public static UnixSocket inherited(int descriptor) {
        return new UnixSocket(descriptor);
    }

    public static UnixSocket connect(String abstractName) {
        return open("connect", abstractName, 0);
    }

    /** Connects a non-blocking socket. */
    public static UnixSocket connectAtOnce(String abstractName) {
        return open("connect", abstractName, SOCK_NONBLOCK);
    }

    public static UnixSocket listen(String abstractName, int backlog) {
        UnixSocket socket = open("bind", abstractName, 0);
        Libc.callInt("listen", socket.descriptor, backlog);
        return socket;
    }

    private static UnixSocket open(String call, String abstractName, int flags) {
        UnixSocket socket = new UnixSocket(Libc.callInt("socket", AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
        try (Arena arena = Arena.ofConfined()) {
            byte[] path = ("\0" + abstractName).getBytes(UTF_8);
            MemorySegment address = arena.allocate(Short.BYTES + path.length, Short.BYTES);
            address.set(JAVA_SHORT, 0, (short) AF_UNIX);
            MemorySegment.copy(path, 0, address, JAVA_BYTE, Short.BYTES, path.length);
            Libc.callInt(call, socket.descriptor, address.address(), address.byteSize());
            return socket;
        } catch (Errno e) {
            socket.close();
            throw e;
        }
    }

    public UnixSocket accept() {
        return new UnixSocket(Libc.callInt("accept4", descriptor, 0, 0, SOCK_CLOEXEC));
    }

    /** Refuses new callers, and makes a thread that waits in {@link #accept} throw. */
    public void stopListening() {
        Libc.callInt("shutdown", descriptor, SHUT_RDWR);
    }

    /** The process at the other end, as the kernel recorded it; or 0 if this one cannot see it. */
    public long peerProcess() {
        return peerCredential(0);
    }

    public boolean isPeerThisUser() {
        return peerCredential(1) == Libc.callInt("geteuid");
    }

    /** False if the descriptor is closed, is no connected Unix socket, or has this process at its other end. */
    public boolean leadsToAnotherProcess() {
        try {
            // Any other socket has no user at its other end.
            return peerCredential(1) != -1
                    && peerProcess() != ProcessHandle.current().pid();
        } catch (Errno noSocket) {
            return false;
        }
    }

    private int peerCredential(int index) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment processUserGroup = arena.allocate(JAVA_INT, 3);
            MemorySegment length = arena.allocateFrom(JAVA_INT, (int) processUserGroup.byteSize());
            Libc.callInt(
                    "getsockopt", descriptor, SOL_SOCKET, SO_PEERCRED, processUserGroup.address(), length.address());
            return processUserGroup.getAtIndex(JAVA_INT, index);
        }
    }

    /** Tells whether bytes, or the end, came in time. */
    public boolean awaitInput(int millis) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment wanted = arena.allocate(JAVA_INT, 2);
            wanted.set(JAVA_INT, 0, descriptor);
            wanted.set(JAVA_SHORT, Integer.BYTES, Linux.POLLIN);
            return Libc.callInt("poll", wanted.address(), 1, millis) == 1;
        }
    }

    public void sendDescriptor(int file) {
        DescriptorMessage.send(descriptor, file);
    }

    /** Takes one byte, and the descriptor that came with it. */
    public OptionalInt receiveDescriptor() {
        return DescriptorMessage.receive(descriptor);
    }

    /** Waits for some bytes, and returns none once the other end has closed. */
    public byte[] receive(int mostBytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(mostBytes);
            long bytes = Libc.callLong("recv", descriptor, buffer.address(), mostBytes, 0);
            return buffer.asSlice(0, bytes).toArray(JAVA_BYTE);
        }
    }

    public void send(byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            long address = arena.allocateFrom(JAVA_BYTE, bytes).address();
            for (long sent = 0; sent < bytes.length; ) {
                sent += Libc.callLong("send", descriptor, address + sent, bytes.length - sent, MSG_NOSIGNAL);
            }
        }
    }

    /** See {@link ThisProcess#offer}. */
    public void offer(byte[] bytes) {
        ThisProcess.offer(descriptor, bytes);
    }

    @Override
    public void close() {
        Linux.close(descriptor);
    }
}
