package dev.oriel.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.Route;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A rank's channels, each opened on first use. */
public final class Channels {
    private final Engine engine;
    private final Map<Route, Transport> transports;
    private final @Nullable Channel[] byRank;
    private final List<Channel> all = new ArrayList<>();
    private final List<Channel> unpushed = new ArrayList<>();
    private final ArrayDeque<Backlog.Entry> idleEntries = new ArrayDeque<>();

    /** The TCP channel beside each RDMA one. It sets that one up, and its reset tells at once of a dead process. */
    private final @Nullable Channel[] sideByRank;

    private @Nullable LoopbackLink loopback;
    private boolean routesByTcp;

    Channels(Engine engine, int ranks, Map<Route, Transport> transports) {
        this.engine = engine;
        this.transports = transports;
        byRank = new Channel[ranks];
        sideByRank = new Channel[transports.containsKey(Route.RDMA) ? ranks : 0];
    }

    public Channel to(int rank) {
        Channel channel = byRank[rank];
        return channel != null ? channel : open(rank);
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

    /** Carries a note from the RDMA transport to its twin on another rank. */
    public void sendNote(int rank, byte[] note) {
        Channel side = sideByRank[rank];
        if (side != null) {
            long at = side.begin(RecordType.NOTE, 0, 0, 0, 0, 0, note.length);
            MemorySegment.copy(note, 0, side.buffer(), JAVA_BYTE, at, note.length);
            side.commit();
            // A note of failure must leave before that failure closes the channel.
            side.push();
        }
    }

    /** Whether TCP is the route of any open channel. */
    boolean routesByTcp() {
        return routesByTcp;
    }

    boolean hasSideChannel(int rank) {
        return sideByRank.length > 0 && sideByRank[rank] != null;
    }

    void pollRdma(Receiver receiver) {
        transport(Route.RDMA).poll(receiver);
    }

    void deliverNote(int rank, byte[] note) {
        transport(Route.RDMA).onNote(rank, note);
    }

    /** Gives up on RDMA to a rank. The TCP link takes over once it has carried the last note. */
    void fallBack(int rank) {
        Channel side = Objects.requireNonNull(sideByRank[rank]);
        engine.addTask(() -> {
            if (side.hasUnsent()) {
                return Task.IDLE;
            }
            if (!engine.membership().isDead(rank)) {
                sideByRank[rank] = null;
                Events.connection(engine.rank(), rank, Route.TCP);
                routesByTcp = true;
                to(rank).reroute(Route.TCP, transport(Route.TCP).connect(rank));
            }
            return Task.DONE;
        });
    }

    void pushSoon(Channel channel) {
        if (!channel.queuedForPush) {
            channel.queuedForPush = true;
            unpushed.add(channel);
        }
    }

    int pushAll() {
        int fragments = 0;
        for (int i = unpushed.size() - 1; i >= 0; i--) {
            Channel channel = unpushed.get(i);
            fragments += channel.tryPush();
            if (!channel.hasUnsent()) {
                channel.queuedForPush = false;
                Channel last = unpushed.removeLast();
                if (last != channel) {
                    unpushed.set(i, last);
                }
            }
        }
        return fragments;
    }

    int pollLoopback(Receiver receiver) {
        return loopback == null ? 0 : loopback.poll(receiver);
    }

    /** Whether all that was written for a rank has left this process, or never will. */
    boolean hasSentAllTo(int rank) {
        Channel channel = byRank[rank];
        return channel == null || engine.membership().isDead(rank) || (channel.isConnected() && channel.isDrained());
    }

    boolean hasLoopbackTraffic() {
        return loopback != null && !loopback.isDrained();
    }

    /** Closes the channel to a rank if there is one; one opened later starts closed. */
    void close(int rank) {
        Channel channel = byRank[rank];
        if (channel != null) {
            channel.close();
        }
        if (hasSideChannel(rank)) {
            Objects.requireNonNull(sideByRank[rank]).close();
        }
    }

    Counters counters() {
        return engine.counters();
    }

    void rouseAgents() {
        engine.rouseAgents();
    }

    private Channel open(int rank) {
        Route route = engine.topology().routeTo(rank);
        boolean cutOff = engine.membership().isDead(rank) || engine.isStopped();
        Link link;
        if (cutOff) {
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
            Events.connection(engine.rank(), rank, route);
            engine.rouseAgents();
        }
        Channel channel = newChannel(rank, route, link);
        byRank[rank] = channel;
        all.add(channel);
        routesByTcp |= route == Route.TCP;
        if (cutOff) {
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
