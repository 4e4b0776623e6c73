package dev.oriel.ffm.verbs;

import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_ack_async_event;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_event_type_str;
import static dev.oriel.ffm.verbs.generated.libibverbs.ibv_get_async_event;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_CQ_ERR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_DEVICE_FATAL;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_GID_CHANGE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_LID_CHANGE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_PKEY_CHANGE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_PORT_ACTIVE;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_PORT_ERR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_QP_ACCESS_ERR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_QP_FATAL;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_QP_LAST_WQE_REACHED;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_QP_REQ_ERR;
import static dev.oriel.ffm.verbs.generated.verbs_h.IBV_EVENT_SRQ_ERR;

import dev.oriel.ffm.verbs.generated.ibv_async_event;
import dev.oriel.ffm.verbs.generated.ibv_context;
import dev.oriel.ffm.verbs.generated.ibv_qp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a device's asynchronous events. */
final class AsyncEvents {
    private static final Map<Integer, NicEvent.Kind> KINDS = Map.ofEntries(
            Map.entry(IBV_EVENT_DEVICE_FATAL(), NicEvent.Kind.NIC_FAILED),
            Map.entry(IBV_EVENT_CQ_ERR(), NicEvent.Kind.NIC_FAILED),
            Map.entry(IBV_EVENT_SRQ_ERR(), NicEvent.Kind.NIC_FAILED),
            Map.entry(IBV_EVENT_QP_FATAL(), NicEvent.Kind.QUEUE_PAIR_FAILED),
            Map.entry(IBV_EVENT_QP_REQ_ERR(), NicEvent.Kind.QUEUE_PAIR_FAILED),
            Map.entry(IBV_EVENT_QP_ACCESS_ERR(), NicEvent.Kind.QUEUE_PAIR_FAILED),
            Map.entry(IBV_EVENT_QP_LAST_WQE_REACHED(), NicEvent.Kind.QUEUE_PAIR_DRAINED),
            Map.entry(IBV_EVENT_PORT_ERR(), NicEvent.Kind.PORT_DOWN),
            Map.entry(IBV_EVENT_PORT_ACTIVE(), NicEvent.Kind.PORT_UP),
            Map.entry(IBV_EVENT_LID_CHANGE(), NicEvent.Kind.PORT_CHANGED),
            Map.entry(IBV_EVENT_GID_CHANGE(), NicEvent.Kind.PORT_CHANGED),
            Map.entry(IBV_EVENT_PKEY_CHANGE(), NicEvent.Kind.PORT_CHANGED));

    private final MemorySegment context;
    private final MemorySegment event;

    AsyncEvents(MemorySegment context, Arena arena) {
        this.context = context;
        event = ibv_async_event.allocate(arena);
        CompletionChannel.makeNonBlocking(ibv_context.async_fd(context));
    }

    @Nullable
    NicEvent next() {
        if (ibv_get_async_event(context, event) != 0) {
            return null;
        }
        int type = ibv_async_event.event_type(event);
        NicEvent.Kind kind = KINDS.getOrDefault(type, NicEvent.Kind.OTHER);
        MemorySegment element = ibv_async_event.element(event);
        int subject = switch (kind) {
            case QUEUE_PAIR_FAILED, QUEUE_PAIR_DRAINED -> ibv_qp.qp_num(ibv_async_event.element.qp(element));
            case PORT_DOWN, PORT_UP, PORT_CHANGED -> ibv_async_event.element.port_num(element);
            case NIC_FAILED, OTHER -> 0;
        };
        // Destroying an object waits until all its events are acknowledged.
        ibv_ack_async_event(event);
        return new NicEvent(kind, subject, ibv_event_type_str(type).getString(0));
    }
}
