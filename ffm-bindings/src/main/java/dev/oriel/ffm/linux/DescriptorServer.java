package dev.oriel.ffm.linux;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.libc.UnixSocket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Passes the descriptors of this process's memory over a Unix socket, where containers hide {@code /proc/PID/fd} from
 * the other ranks. A caller must be the same user, and know the memory's token.
 */
public final class DescriptorServer {
    /** A random name for this process. Its id would not be unique among several PID namespaces. */
    static final long SELF = ByteBuffer.wrap(Linux.randomBytes(Long.BYTES)).getLong();

    /** Short, since a caller may hold its engine's lock. */
    private static final int PATIENCE_MILLIS = 100;

    private static final int MAX_WAITING_CALLERS = 4096;
    private static final long RETRY_NANOS = 10_000_000;

    private static final Map<Long, Integer> FILES_BY_TOKEN = new HashMap<>();
    private static volatile @Nullable UnixSocket listener;

    private DescriptorServer() {}

    /** Serves from now on, until this process has closed all of its shared memory. */
    public static synchronized void start() {
        if (listener == null) {
            try {
                UnixSocket socket = UnixSocket.listen(nameOf(SELF), MAX_WAITING_CALLERS);
                listener = socket;
                Thread.ofPlatform()
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .name("oriel-descriptors")
                        .start(() -> serve(socket));
            } catch (Errno forbidden) {
                // The other ranks then find no socket, warn, and use the network.
            }
        }
    }

    /** If so, the other ranks of this host serve theirs too. */
    public static boolean isInUse() {
        return listener != null;
    }

    static synchronized void publish(long token, int file) {
        FILES_BY_TOKEN.put(token, file);
    }

    static synchronized void unpublish(long token) {
        FILES_BY_TOKEN.remove(token);
        UnixSocket socket = listener;
        if (FILES_BY_TOKEN.isEmpty() && socket != null) {
            listener = null;
            socket.stopListening();
        }
    }

    /** Whether the owner's process exists. It may be suspended. */
    static boolean exists(long owner) {
        try (var _ = UnixSocket.connectAtOnce(nameOf(owner))) {
            return true;
        } catch (Errno e) {
            return e.code() != Errno.ECONNREFUSED;
        }
    }

    /** The owner's id as this process sees it, or 0. */
    static long processOf(long owner) {
        try (UnixSocket socket = UnixSocket.connectAtOnce(nameOf(owner))) {
            return socket.peerProcess();
        }
    }

    /** @throws ShortageException if there is no room for the descriptor */
    static int fetch(SharedMemory.Handle memory) throws UnreachableMemoryException {
        try (UnixSocket socket = UnixSocket.connectAtOnce(nameOf(memory.owner()))) {
            socket.send(ByteBuffer.allocate(Long.BYTES).putLong(memory.token()).array());
            if (!socket.awaitInput(PATIENCE_MILLIS)) {
                throw UnreachableMemoryException.forNow(null);
            }
            return socket.receiveDescriptor()
                    .orElseThrow(() -> new UnreachableMemoryException("its owner has closed it", null));
        } catch (Errno e) {
            if (e.isOutOfDescriptors()) {
                throw SharedMemory.shortage(e, memory.bytes());
            }
            throw e.code() == Errno.ECONNREFUSED
                    ? new UnreachableMemoryException("its owner is gone", e)
                    : UnreachableMemoryException.forNow(e);
        }
    }

    private static void serve(UnixSocket socket) {
        while (socket.equals(listener)) {
            try (UnixSocket caller = socket.accept()) {
                if (caller.isPeerThisUser()) {
                    answer(caller);
                }
            } catch (Errno | OutOfMemoryError e) {
                // This process is short of descriptors or heap, or the caller has given up. It will ask again.
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
        // The monitor keeps the socket open while unpublish is using it.
        synchronized (DescriptorServer.class) {
            socket.close();
        }
    }

    private static void answer(UnixSocket caller) {
        byte[] request = caller.awaitInput(PATIENCE_MILLIS) ? caller.receive(Long.BYTES) : new byte[0];
        if (request.length == Long.BYTES) {
            synchronized (DescriptorServer.class) {
                Integer file = FILES_BY_TOKEN.get(ByteBuffer.wrap(request).getLong());
                if (file == null) {
                    caller.send(new byte[1]);
                } else {
                    caller.sendDescriptor(file);
                }
            }
        }
    }

    private static String nameOf(long owner) {
        return "oriel-memory-" + HexFormat.of().toHexDigits(owner);
    }
}
