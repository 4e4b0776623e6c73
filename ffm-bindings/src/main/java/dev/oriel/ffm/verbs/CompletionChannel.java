package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_ack_cq_events;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_get_cq_event;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.oriel.ffm.libc.Libc;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.verbs.generated.ibv_comp_channel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/** Lets a thread sleep until a completion arrives or another thread wakes it. */
final class CompletionChannel {
    private static final MemorySegment PPOLL = Libc.function("ppoll");
    private static final MemorySegment READ = Libc.function("read");
    private static final MemorySegment WRITE = Libc.function("write");
    private static final int F_SETFL = 4;
    private static final int O_NONBLOCK = 0x800;
    private static final StructLayout POLLFD = MemoryLayout.structLayout(
            JAVA_INT.withName("fd"), JAVA_SHORT.withName("events"), JAVA_SHORT.withName("revents"));
    private static final long EVENTS = POLLFD.byteOffset(groupElement("events"));
    private static final long RETURNED_EVENTS = POLLFD.byteOffset(groupElement("revents"));

    private final MemorySegment channel;
    private final MemorySegment descriptors;
    private final MemorySegment timeout;
    private final MemorySegment one;
    private final MemorySegment notifier;
    private final MemorySegment ignored;
    private final int doorbell;
    private boolean closed;

    CompletionChannel(MemorySegment channel, Arena arena) {
        this.channel = channel;
        makeNonBlocking(ibv_comp_channel.fd(channel));
        doorbell = Libc.callInt("eventfd", 0, O_NONBLOCK | Linux.O_CLOEXEC);
        descriptors = arena.allocate(POLLFD, 2);
        watch(0, ibv_comp_channel.fd(channel));
        watch(1, doorbell);
        timeout = arena.allocate(JAVA_LONG, 2);
        one = arena.allocateFrom(JAVA_LONG, 1);
        notifier = arena.allocate(ADDRESS);
        ignored = arena.allocate(JAVA_LONG);
    }

    static void makeNonBlocking(int descriptor) {
        Libc.callInt("fcntl", descriptor, F_SETFL, O_NONBLOCK);
    }

    void await(MemorySegment queue, long timeoutNanos) {
        timeout.setAtIndex(JAVA_LONG, 0, timeoutNanos / 1_000_000_000);
        timeout.setAtIndex(JAVA_LONG, 1, timeoutNanos % 1_000_000_000);
        if ((int) Libc.callUnchecked(PPOLL, descriptors.address(), 2, timeout.address(), 0, 0) <= 0) {
            return;
        }
        if (isReady(0) && ibv_get_cq_event(channel, notifier, ignored) == 0) {
            ibv_ack_cq_events(queue, 1);
        }
        if (isReady(1)) {
            Libc.callUnchecked(READ, doorbell, ignored.address(), Long.BYTES, 0, 0);
        }
    }

    /** Synchronised with {@link #close}, after which the descriptor may be someone else's. */
    synchronized void wake() {
        if (!closed) {
            Libc.callUnchecked(WRITE, doorbell, one.address(), Long.BYTES, 0, 0);
        }
    }

    synchronized void close() {
        closed = true;
        Linux.close(doorbell);
    }

    private void watch(int index, int descriptor) {
        descriptors.set(JAVA_INT, index * POLLFD.byteSize(), descriptor);
        descriptors.set(JAVA_SHORT, index * POLLFD.byteSize() + EVENTS, Linux.POLLIN);
    }

    private boolean isReady(int index) {
        return descriptors.get(JAVA_SHORT, index * POLLFD.byteSize() + RETURNED_EVENTS) != 0;
    }
}
