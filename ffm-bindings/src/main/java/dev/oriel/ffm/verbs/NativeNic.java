package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_alloc_pd$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_alloc_pd$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_close_device;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_comp_channel$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_comp_channel$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_cq$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_cq$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_qp$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_qp$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_srq$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_create_srq$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_dereg_mr;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_reg_mr_iova2$address;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_reg_mr_iova2$descriptor;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_wc_status_str;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ACCESS_LOCAL_WRITE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ACCESS_RELAXED_ORDERING;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ACCESS_REMOTE_READ;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_ACCESS_REMOTE_WRITE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPT_RC;

import dev.oriel.ffm.jdk.Segments;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.generated.ibv_mr;
import dev.oriel.ffm.verbs.generated.ibv_qp_cap;
import dev.oriel.ffm.verbs.generated.ibv_qp_init_attr;
import dev.oriel.ffm.verbs.generated.ibv_recv_wr;
import dev.oriel.ffm.verbs.generated.ibv_sge;
import dev.oriel.ffm.verbs.generated.ibv_srq_attr;
import dev.oriel.ffm.verbs.generated.ibv_srq_init_attr;
import dev.oriel.ffm.verbs.generated.libibverbs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device opened through libibverbs. */
final class NativeNic implements Nic {
    private final ArrayDeque<Runnable> undo;
    private final MemorySegment context;
    private final MemorySegment domain;
    private final MemorySegment completionQueue;
    private final MemorySegment receiveQueue;
    private final MemorySegment receive;
    private final MemorySegment receiveEntry;
    private final InlineVerbs inline;
    private final CompletionChannel channel;
    private final AsyncEvents events;
    private final int queuePairAccess;

    /** Takes over the context, also if it fails. */
    static NativeNic open(MemorySegment context, int completions, int receives) {
        ArrayDeque<Runnable> undo = new ArrayDeque<>();
        undo.push(() -> ibv_close_device(context));
        try {
            return new NativeNic(context, completions, receives, undo);
        } catch (RuntimeException e) {
            undo.forEach(Runnable::run);
            throw e;
        }
    }

    @SuppressWarnings("MustBeClosedChecker") // By close().
    private NativeNic(MemorySegment context, int completions, int receives, ArrayDeque<Runnable> undo) {
        this.undo = undo;
        this.context = context;
        Arena arena = Arena.ofShared();
        undo.push(arena::close);
        inline = new InlineVerbs(context, arena);
        events = new AsyncEvents(context, arena);
        // An mlx5 NIC without atomics refuses a queue pair that allows them.
        queuePairAccess = flagsOf(new DeviceQuery(context, arena).hasAtomics() ? Access.ALL : Access.READ_WRITE);
        domain = owned(
                Calls.create("ibv_alloc_pd", ibv_alloc_pd$address(), ibv_alloc_pd$descriptor(), context),
                libibverbs::ibv_dealloc_pd);
        MemorySegment rawChannel = owned(
                Calls.create(
                        "ibv_create_comp_channel",
                        ibv_create_comp_channel$address(),
                        ibv_create_comp_channel$descriptor(),
                        context),
                libibverbs::ibv_destroy_comp_channel);
        channel = new CompletionChannel(rawChannel, arena);
        undo.push(channel::close);
        completionQueue = owned(
                Calls.create(
                        "ibv_create_cq",
                        ibv_create_cq$address(),
                        ibv_create_cq$descriptor(),
                        context,
                        completions,
                        MemorySegment.NULL,
                        rawChannel,
                        0),
                libibverbs::ibv_destroy_cq);

        MemorySegment wanted = ibv_srq_init_attr.allocate(arena);
        ibv_srq_attr.max_wr(ibv_srq_init_attr.attr(wanted), receives);
        ibv_srq_attr.max_sge(ibv_srq_init_attr.attr(wanted), 1);
        receiveQueue = owned(
                Calls.create("ibv_create_srq", ibv_create_srq$address(), ibv_create_srq$descriptor(), domain, wanted),
                libibverbs::ibv_destroy_srq);
        receive = Segments.unscoped(ibv_recv_wr.allocate(arena));
        receiveEntry = Segments.unscoped(ibv_sge.allocate(arena));
        ibv_recv_wr.sg_list(receive, receiveEntry);
        ibv_recv_wr.num_sge(receive, 1);
    }

    private MemorySegment owned(MemorySegment object, Consumer<MemorySegment> destroy) {
        undo.push(() -> destroy.accept(object));
        return object;
    }

    @Override
    public Registration register(long address, long bytes, Access remote, boolean relaxed) {
        int flags = IBV_ACCESS_LOCAL_WRITE() | (relaxed ? IBV_ACCESS_RELAXED_ORDERING() : 0) | flagsOf(remote);
        MemorySegment start = MemorySegment.ofAddress(address);
        // This entry point drops the optional flags that the kernel does not know.
        return new MemoryRegion(Calls.create(
                "ibv_reg_mr",
                ibv_reg_mr_iova2$address(),
                ibv_reg_mr_iova2$descriptor(),
                domain,
                start,
                bytes,
                address,
                flags));
    }

    private static int flagsOf(Access remote) {
        return switch (remote) {
            case NONE -> 0;
            case READ -> IBV_ACCESS_REMOTE_READ();
            case READ_WRITE -> IBV_ACCESS_REMOTE_READ() | IBV_ACCESS_REMOTE_WRITE();
            case ALL -> IBV_ACCESS_REMOTE_READ() | IBV_ACCESS_REMOTE_WRITE() | IBV_ACCESS_REMOTE_ATOMIC();
        };
    }

    private record MemoryRegion(MemorySegment region) implements Registration {
        @Override
        public int lkey() {
            return ibv_mr.lkey(region);
        }

        @Override
        public int rkey() {
            return ibv_mr.rkey(region);
        }

        @Override
        public void close() {
            Calls.check("ibv_dereg_mr", ibv_dereg_mr(region));
        }
    }

    @Override
    public QueuePair createQueuePair(int port, int partitionIndex, int depth, int gatherEntries, int inlineBytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment wanted = ibv_qp_init_attr.allocate(arena);
            ibv_qp_init_attr.qp_type(wanted, IBV_QPT_RC());
            ibv_qp_init_attr.send_cq(wanted, completionQueue);
            ibv_qp_init_attr.recv_cq(wanted, completionQueue);
            ibv_qp_init_attr.srq(wanted, receiveQueue);
            MemorySegment capacity = ibv_qp_init_attr.cap(wanted);
            // No attribute reports the inline limit.
            for (int tried = inlineBytes; ; tried /= 2) {
                ibv_qp_cap.max_send_wr(capacity, depth);
                ibv_qp_cap.max_send_sge(capacity, gatherEntries);
                ibv_qp_cap.max_inline_data(capacity, tried);
                MemorySegment created;
                try {
                    created = Calls.create(
                            "ibv_create_qp", ibv_create_qp$address(), ibv_create_qp$descriptor(), domain, wanted);
                } catch (Errno e) {
                    if (tried == 0) {
                        throw e;
                    }
                    continue;
                }
                int granted = Math.min(inlineBytes, ibv_qp_cap.max_inline_data(capacity));
                return NativeQueuePair.initialise(created, inline, port, partitionIndex, queuePairAccess, granted);
            }
        }
    }

    @Override
    public void postReceive(long id, long address, int bytes, int lkey) {
        ibv_recv_wr.wr_id(receive, id);
        ibv_sge.addr(receiveEntry, address);
        ibv_sge.length(receiveEntry, bytes);
        ibv_sge.lkey(receiveEntry, lkey);
        inline.postReceive(receiveQueue, receive);
    }

    @Override
    public int poll(Completions completions) {
        return inline.poll(completionQueue, Completions.CAPACITY, completions.entry(0));
    }

    @Override
    public Port queryPort(int number) {
        try (Arena arena = Arena.ofConfined()) {
            return new DeviceQuery(context, arena).port(number);
        }
    }

    @Override
    public String describeStatus(int status) {
        return ibv_wc_status_str(status).getString(0);
    }

    @Override
    public void requestNotification() {
        inline.requestNotification(completionQueue);
    }

    @Override
    public void await(long timeoutNanos) {
        channel.await(completionQueue, timeoutNanos);
    }

    @Override
    public void wake() {
        channel.wake();
    }

    @Override
    public @Nullable NicEvent nextEvent() {
        return events.next();
    }

    @Override
    public void close() {
        while (!undo.isEmpty()) {
            undo.pop().run();
        }
    }
}
