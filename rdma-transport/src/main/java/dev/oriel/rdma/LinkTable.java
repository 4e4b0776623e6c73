package dev.oriel.rdma;

import dev.oriel.transport.Receiver;
import dev.oriel.transport.TransportContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A rank's links: by rank, by queue pair, those that need a turn in every poll, and those that are closed. */
final class LinkTable {
    /** Soft-RoCE may never say that a queue pair is drained. */
    private static final int TICKS_TO_DRAIN = 3;

    private final Adapter adapter;
    private final TransportContext context;
    private final Int2ObjectHashMap<RdmaLink> byRank = new Int2ObjectHashMap<>();
    private final Int2ObjectHashMap<RdmaLink> byQueuePair = new Int2ObjectHashMap<>();

    // Lists, which can be walked without an iterator while the receiver adds to them.
    private final List<RdmaLink> live = new ArrayList<>();
    private final List<RdmaLink> attended = new ArrayList<>();

    /** The ticks left for each closed link. Destroying it at once would lose the receive buffers that it has taken. */
    private final Map<RdmaLink, Integer> draining = new HashMap<>();

    LinkTable(Adapter adapter, TransportContext context) {
        this.adapter = adapter;
        this.context = context;
    }

    RdmaLink to(int rank) {
        RdmaLink link = byRank.get(rank);
        if (link == null) {
            link = new RdmaLink(rank, adapter, context, this);
            byRank.put(rank, link);
            live.add(link);
            attendTo(link);
            link.start();
        }
        return link;
    }

    @Nullable
    RdmaLink of(int queuePair) {
        return byQueuePair.get(queuePair);
    }

    void index(int queuePair, RdmaLink link) {
        byQueuePair.put(queuePair, link);
    }

    void unindex(int queuePair) {
        byQueuePair.remove(queuePair);
    }

    void attendTo(RdmaLink link) {
        if (!link.isAttended) {
            link.isAttended = true;
            attended.add(link);
        }
    }

    int attend(Receiver receiver, boolean mayReportLoss) {
        int work = 0;
        for (int i = attended.size() - 1; i >= 0; i--) {
            RdmaLink link = attended.get(i);
            work += link.attend(receiver, mayReportLoss);
            if (!link.needsAttention()) {
                link.isAttended = false;
                attended.set(i, attended.getLast());
                attended.removeLast();
            }
        }
        return work;
    }

    boolean haveNews() {
        for (int i = 0; i < attended.size(); i++) {
            if (attended.get(i).hasNews()) {
                return true;
            }
        }
        return false;
    }

    boolean areDrained() {
        return live.stream().allMatch(RdmaLink::isDrained);
    }

    void checkDeadlines() {
        for (int i = 0; i < attended.size(); i++) {
            attended.get(i).checkDeadline();
        }
    }

    /** Whether a link has broken and the receiver has not been told yet. */
    boolean haveLoss() {
        for (int i = 0; i < attended.size(); i++) {
            if (attended.get(i).isLost()) {
                return true;
            }
        }
        return false;
    }

    /** Closes every link, and reports none. */
    void closeAll() {
        while (!live.isEmpty()) {
            live.getLast().close();
        }
    }

    void retire(RdmaLink link) {
        live.remove(link);
        draining.put(link, TICKS_TO_DRAIN);
    }

    void onDrained(RdmaLink link) {
        draining.replace(link, 0);
    }

    boolean hasDraining() {
        return !draining.isEmpty();
    }

    /** Counts a tick, and destroys what has drained. The completion queue has been emptied since the last event. */
    void destroyDrained() {
        draining.replaceAll((_, ticksLeft) -> ticksLeft - 1);
        for (RdmaLink link : List.copyOf(draining.keySet())) {
            if (draining.getOrDefault(link, 0) <= 0 && link.mayBeDestroyed()) {
                draining.remove(link);
                link.destroy();
            }
        }
    }

    void destroyAll() {
        closeAll();
        adapter.connector.close();
        draining.keySet().forEach(RdmaLink::destroy);
        draining.clear();
    }
}
