package dev.oriel.wire;

import dev.oriel.Route;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A rank's channels, each opened on first use. */
public final class Channels {
    public Events events = Events.NONE;

    private final Topology topology;
    final Runnable wakeAgents;
    private final Counters counters = new Counters();
    private final LingeringLinks lingering = new LingeringLinks();
    private final BitSet cutOff = new BitSet();
    private final Map<Route, Transport> transports;
    private final @Nullable Channel[] byRank;
    private final List<Channel> all = new ArrayList<>();
    private final List<Channel> unpushed = new ArrayList<>();
    private final ArrayDeque<Backlog.Entry> idleEntries = new ArrayDeque<>();

    /** The TCP channel beside each RDMA one. It carries the set-up, and its reset reveals a dead process at once. */
    private final @Nullable Channel[] sideByRank;

    private @Nullable LoopbackLink loopback;
    private boolean routesByTcp;

    /** {@code wakeAgents} is run when work remains for a later poll. */
    public Channels(Topology topology, Map<Route, Transport> transports, Runnable wakeAgents) {
        this.topology = topology;
        this.wakeAgents = wakeAgents;
        this.transports = transports;
        byRank = new Channel[topology.size()];
        sideByRank = new Channel[transports.containsKey(Route.RDMA) ? topology.size() : 0];
    }

    public Channel to(int rank) {
        Channel channel = byRank[rank];
        return channel != null ? channel : open(rank);
    }

    public boolean isOpen(int rank) {
        return byRank[rank] != null;
    }

    /** The TCP channel beside an RDMA one. */
    public @Nullable Channel sideTo(int rank) {
        return sideByRank.length > 0 ? sideByRank[rank] : null;
    }

    /** Tells a rank one last thing, if there is a link to it. Whatever else is waiting for that link is dropped. */
    public void sendLast(int rank, MemorySegment fragment) {
        Channel channel = hasSideChannel(rank) ? sideByRank[rank] : byRank[rank];
        if (channel != null && rank != topology.rank()) {
            channel.sendLast(fragment);
        }
    }

    /** The channels opened so far, this rank's own included. */
    public List<Channel> all() {
        return Collections.unmodifiableList(all);
    }

    /** The number of ranks that this one has a working link to, by a route. */
    public int connectedBy(Route route) {
        int count = 0;
        for (int i = 0; i < all.size(); i++) {
            count += all.get(i).route() == route && all.get(i).isConnected() ? 1 : 0;
        }
        return count;
    }

    /** Carries a note from the RDMA transport to that of another rank. */
    public void sendNote(int rank, byte[] note) {
        Channel side = sideByRank[rank];
        if (side != null) {
            // It is pushed, since a note of failure must be sent before that failure closes the channel.
            side.newRecord(RecordType.TRANSPORT_NOTE, 0).send(note);
        }
    }

    /** Whether TCP is the route of any open channel. */
    public boolean routesByTcp() {
        return routesByTcp;
    }

    public boolean hasSideChannel(int rank) {
        return sideTo(rank) != null;
    }

    public void pollRdma(Receiver receiver) {
        transport(Route.RDMA).poll(receiver);
    }

    public void deliverNote(int rank, byte[] note) {
        transport(Route.RDMA).onNote(rank, note);
    }

    /** Gives up on RDMA to a rank. The TCP link takes over once it has carried the last note; false until then. */
    public boolean tryFallBack(int rank) {
        if (Objects.requireNonNull(sideByRank[rank]).hasUnsent()) {
            return false;
        }
        if (!cutOff.get(rank)) {
            sideByRank[rank] = null;
            events.onConnection(rank, Route.TCP);
            routesByTcp = true;
            to(rank).reroute(Route.TCP, transport(Route.TCP).connect(rank));
        }
        return true;
    }

    void pushSoon(Channel channel) {
        if (!channel.queuedForPush) {
            channel.queuedForPush = true;
            unpushed.add(channel);
        }
    }

    public int pushAll() {
        int fragments = 0;
        for (int i = 0; i < unpushed.size(); ) {
            Channel channel = unpushed.get(i);
            fragments += channel.tryPush();
            if (channel.hasUnsent()) {
                i++;
            } else {
                channel.queuedForPush = false;
                Channel last = unpushed.removeLast();
                if (last != channel) {
                    unpushed.set(i, last);
                }
            }
        }
        return fragments;
    }

    public int pollLoopback(Receiver receiver) {
        return loopback == null ? 0 : loopback.poll(receiver);
    }

    /** Whether all that was written for a rank has been sent, or never will be. */
    public boolean hasSentAllTo(int rank) {
        Channel channel = byRank[rank];
        return channel == null || cutOff.get(rank) || (channel.isConnected() && channel.isDrained());
    }

    public boolean hasLoopbackTraffic() {
        return loopback != null && !loopback.isDrained();
    }

    /** Closes the channel to a rank if there is one; one opened later starts closed. */
    public void close(int rank) {
        cutOff.set(rank);
        Channel channel = byRank[rank];
        if (channel != null) {
            channel.close();
        }
        if (hasSideChannel(rank)) {
            Objects.requireNonNull(sideByRank[rank]).close();
        }
    }

    /** Like {@link #close}, but hands the link to the {@link LingeringLinks}. Beside RDMA, that is the TCP one. */
    public void closeWith(int rank, MemorySegment notice) {
        Channel kept = hasSideChannel(rank) ? sideByRank[rank] : byRank[rank];
        if (kept != null) {
            kept.forget();
        }
        close(rank);
        Route route = topology.routeTo(rank);
        lingering.begin(rank, transport(route == Route.RDMA ? Route.TCP : route).connect(rank), notice);
    }

    public LingeringLinks lingering() {
        return lingering;
    }

    public boolean areDrained() {
        return all.stream().allMatch(Channel::isDrained) && lingering.areOver();
    }

    /** Stops using every link, now and later, and leaves them to their transports to close. */
    public void forgetAll() {
        cutOff.set(0, byRank.length);
        for (int i = 0; i < all.size(); i++) {
            all.get(i).forget();
        }
    }

    public Counters counters() {
        return counters;
    }

    private Channel open(int rank) {
        Route route = topology.routeTo(rank);

        Link link;
        if (cutOff.get(rank)) {
            link = new LoopbackLink(rank);
        } else if (route == Route.SELF) {
            loopback = new LoopbackLink(rank);
            link = loopback;
        } else {
            if (route == Route.RDMA) {
                sideByRank[rank] =
                        newChannel(rank, Route.TCP, transport(Route.TCP).connect(rank));
            }
            link = transport(route).connect(rank);
            events.onConnection(rank, route);
            wakeAgents.run();
        }
        Channel channel = newChannel(rank, route, link);
        byRank[rank] = channel;
        all.add(channel);
        routesByTcp |= route == Route.TCP;
        if (cutOff.get(rank)) {
            channel.close();
        }
        return channel;
    }

    private Channel newChannel(int rank, Route route, Link link) {
        return new Channel(this, new Backlog(idleEntries), rank, route, link);
    }

    private Transport transport(Route route) {
        return Objects.requireNonNull(transports.get(route), route.name());
    }
}
