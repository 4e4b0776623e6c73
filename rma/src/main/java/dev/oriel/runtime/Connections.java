package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.Route;
import dev.oriel.Statistics;
import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Counters;
import java.util.Arrays;
import java.util.stream.Stream;

/** What a program may ask about its links. */
final class Connections {
    private record Snapshot(long bytesCopied, long fragmentsSent, long fragmentsReceived, int links)
            implements Statistics {}

    private Connections() {}

    /** Takes the lock. */
    static Route routeTo(Context context, int member) {
        Arguments.requireMember(context, member, "find a route");
        Engine engine = context.engine();
        Route planned = engine.topology().routeTo(context.group().rankOf(member));
        // Only a real read tells whether RDMA works between two ranks.
        return planned == Route.RDMA && engine.topology().isAutomatic()
                ? engine.locked(() -> await(context, member).route())
                : planned;
    }

    /** Takes the lock. */
    static void connect(Context context, int[] members) {
        int[] peers = Arrays.stream(members)
                .filter(member -> member != Communicator.NO_RANK)
                .toArray();
        Arrays.stream(peers).forEach(member -> Arguments.requireMember(context, member, "connect"));
        context.engine().runLocked(() -> {
            context.requireUsable("connect");
            for (int member : peers) {
                context.requireLink(member, "connect");
                context.channelTo(member);
            }
            for (int member : peers) {
                await(context, member);
                context.requireAlive(member, "connect");
            }
        });
    }

    static Statistics statistics(Engine engine) {
        Counters counters = engine.counters();
        int links = Stream.of(Route.SHARED_MEMORY, Route.RDMA, Route.TCP)
                .mapToInt(engine.channels()::connectedBy)
                .sum();
        return new Snapshot(counters.bytesCopied, counters.fragmentsSent, counters.fragmentsReceived, links);
    }

    private static Channel await(Context context, int member) {
        Channel channel = context.channelTo(member);
        try (Wait wait = context.await("a connection", member)) {
            while (!channel.isConnected()
                    && !context.membership().isDead(channel.rank())
                    && !context.engine().isHalted()) {
                wait.pause();
            }
        }
        return channel;
    }
}
