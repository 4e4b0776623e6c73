package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_destroy_qp;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_modify_qp;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPS_ERR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPS_INIT;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPS_RTR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QPS_RTS;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_ACCESS_FLAGS;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_AV;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_DEST_QPN;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_MAX_DEST_RD_ATOMIC;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_MAX_QP_RD_ATOMIC;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_MIN_RNR_TIMER;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_PATH_MTU;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_PKEY_INDEX;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_PORT;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_RETRY_CNT;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_RNR_RETRY;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_RQ_PSN;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_SQ_PSN;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_STATE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_QP_TIMEOUT;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.generated.ibv_ah_attr;
import dev.oriel.ffm.verbs.generated.ibv_global_route;
import dev.oriel.ffm.verbs.generated.ibv_qp;
import dev.oriel.ffm.verbs.generated.ibv_qp_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** A queue pair of libibverbs, and its state transitions. */
record NativeQueuePair(MemorySegment handle, InlineVerbs inline, int port, int number, int inlineBytes)
        implements QueuePair {
    /** Retries for ever, since a receiver without buffers is only slow. A dead one is noticed by other means. */
    private static final byte RECEIVER_NOT_READY_RETRIES = 7;

    /** 0.64 ms. */
    private static final byte RECEIVER_NOT_READY_TIMER = 12;

    private static final byte HOP_LIMIT = (byte) 255;

    /** Moves a new queue pair to INIT, or destroys it. */
    static NativeQueuePair initialise(
            MemorySegment handle, InlineVerbs inline, int port, int partitionIndex, int remoteAccess, int inlineBytes) {
        NativeQueuePair pair = new NativeQueuePair(handle, inline, port, ibv_qp.qp_num(handle), inlineBytes);
        try {
            pair.moveTo("INIT", IBV_QPS_INIT(), IBV_QP_PKEY_INDEX() | IBV_QP_PORT() | IBV_QP_ACCESS_FLAGS(), to -> {
                ibv_qp_attr.pkey_index(to, (short) partitionIndex);
                ibv_qp_attr.port_num(to, (byte) port);
                ibv_qp_attr.qp_access_flags(to, remoteAccess);
            });
            return pair;
        } catch (Errno e) {
            pair.destroy();
            throw e;
        }
    }

    @Override
    public void connect(QueuePair.Path path) {
        int toReceive = IBV_QP_AV()
                | IBV_QP_PATH_MTU()
                | IBV_QP_DEST_QPN()
                | IBV_QP_RQ_PSN()
                | IBV_QP_MAX_DEST_RD_ATOMIC()
                | IBV_QP_MIN_RNR_TIMER();
        moveTo("RTR", IBV_QPS_RTR(), toReceive, to -> {
            address(ibv_qp_attr.ah_attr(to), path);
            ibv_qp_attr.path_mtu(to, path.mtu());
            ibv_qp_attr.dest_qp_num(to, path.queuePair());
            ibv_qp_attr.rq_psn(to, path.firstReceivedPacket());
            ibv_qp_attr.max_dest_rd_atomic(to, (byte) path.readsInFlight());
            ibv_qp_attr.min_rnr_timer(to, RECEIVER_NOT_READY_TIMER);
        });
        int toSend = IBV_QP_SQ_PSN()
                | IBV_QP_MAX_QP_RD_ATOMIC()
                | IBV_QP_RETRY_CNT()
                | IBV_QP_RNR_RETRY()
                | IBV_QP_TIMEOUT();
        moveTo("RTS", IBV_QPS_RTS(), toSend, to -> {
            ibv_qp_attr.sq_psn(to, path.firstSentPacket());
            ibv_qp_attr.max_rd_atomic(to, (byte) path.readsInFlight());
            ibv_qp_attr.retry_cnt(to, (byte) path.retries());
            ibv_qp_attr.rnr_retry(to, RECEIVER_NOT_READY_RETRIES);
            ibv_qp_attr.timeout(to, (byte) path.ackTimeout());
        });
    }

    private void address(MemorySegment vector, QueuePair.Path path) {
        ibv_ah_attr.port_num(vector, (byte) port);
        ibv_ah_attr.dlid(vector, (short) path.lid());
        ibv_ah_attr.sl(vector, (byte) path.serviceLevel());
        if (path.isGlobal()) {
            ibv_ah_attr.is_global(vector, (byte) 1);
            MemorySegment route = ibv_ah_attr.grh(vector);
            ibv_global_route.dgid(route, MemorySegment.ofArray(path.gid().bytes()));
            ibv_global_route.sgid_index(route, (byte) path.sourceGidIndex());
            ibv_global_route.hop_limit(route, HOP_LIMIT);
            ibv_global_route.traffic_class(route, (byte) path.trafficClass());
        }
    }

    @Override
    public void post(WorkRequests requests) {
        inline.postSend(handle, requests.head());
    }

    @Override
    public void fail() {
        moveTo("ERR", IBV_QPS_ERR(), 0, _ -> {});
    }

    @Override
    public void destroy() {
        Calls.check("ibv_destroy_qp", ibv_destroy_qp(handle));
    }

    private void moveTo(String name, int state, int mask, Consumer<MemorySegment> fill) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, state);
            fill.accept(attributes);
            Calls.check("ibv_modify_qp to " + name, ibv_modify_qp(handle, attributes, mask | IBV_QP_STATE()));
        }
    }
}
