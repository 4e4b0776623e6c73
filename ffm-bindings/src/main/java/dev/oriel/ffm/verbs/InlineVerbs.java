package dev.oriel.ffm.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.verbs.generated.ibv_context;
import dev.oriel.ffm.verbs.generated.ibv_context_ops;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The verbs that verbs.h defines inline, as calls through {@code ibv_context.ops}. jextract leaves those out. */
@SuppressWarnings("restricted")
final class InlineVerbs {
    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle POST_SEND = LINKER.downcallHandle(ibv_context_ops.post_send.descriptor());
    private static final MethodHandle POST_RECEIVE = LINKER.downcallHandle(ibv_context_ops.post_srq_recv.descriptor());
    private static final MethodHandle NOTIFY = LINKER.downcallHandle(ibv_context_ops.req_notify_cq.descriptor());

    /** Only a poll is a critical downcall, since on some devices a post is a system call and may take long. */
    private static final MethodHandle POLL =
            LINKER.downcallHandle(ibv_context_ops.poll_cq.descriptor(), Linker.Option.critical(false));

    private final MemorySegment postSend;
    private final MemorySegment postReceive;
    private final MemorySegment poll;
    private final MemorySegment notify;
    private final MemorySegment badRequest;

    InlineVerbs(MemorySegment context, Arena arena) {
        MemorySegment ops = ibv_context.ops(context);
        postSend = ibv_context_ops.post_send(ops);
        postReceive = ibv_context_ops.post_srq_recv(ops);
        poll = ibv_context_ops.poll_cq(ops);
        notify = ibv_context_ops.req_notify_cq(ops);
        badRequest = Segments.unscoped(arena.allocate(ADDRESS));
    }

    void postSend(MemorySegment queuePair, MemorySegment request) {
        try {
            Calls.check("ibv_post_send", (int) POST_SEND.invokeExact(postSend, queuePair, request, badRequest));
        } catch (Throwable e) {
            throw Calls.unchecked(e);
        }
    }

    void postReceive(MemorySegment queue, MemorySegment request) {
        try {
            Calls.check("ibv_post_srq_recv", (int) POST_RECEIVE.invokeExact(postReceive, queue, request, badRequest));
        } catch (Throwable e) {
            throw Calls.unchecked(e);
        }
    }

    int poll(MemorySegment queue, int limit, MemorySegment completions) {
        try {
            int count = (int) POLL.invokeExact(poll, queue, limit, completions);
            Calls.check("ibv_poll_cq", Math.min(count, 0));
            return count;
        } catch (Throwable e) {
            throw Calls.unchecked(e);
        }
    }

    void requestNotification(MemorySegment queue) {
        try {
            Calls.check("ibv_req_notify_cq", (int) NOTIFY.invokeExact(notify, queue, 0));
        } catch (Throwable e) {
            throw Calls.unchecked(e);
        }
    }
}
