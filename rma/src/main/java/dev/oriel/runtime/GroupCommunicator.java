package dev.oriel.runtime;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Route;
import dev.oriel.Statistics;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.collective.Agreement;
import dev.oriel.collective.Ballot;
import dev.oriel.engine.Arguments;
import dev.oriel.engine.Channel;
import dev.oriel.engine.Contexts;
import dev.oriel.engine.Counters;
import dev.oriel.engine.Group;
import dev.oriel.engine.Membership;
import dev.oriel.engine.Wait;
import dev.oriel.window.WindowFactory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One rank's end of a communicator: its members, what is made from it, and its end. */
final class GroupCommunicator extends CollectiveCalls {
    private record Snapshot(long bytesCopied, long fragmentsSent, long fragmentsReceived, int links)
            implements Statistics {}

    private final Membership membership;
    private final Rank rank;
    private final Agreement agreement;

    /** The caller holds the lock. */
    GroupCommunicator(Rank rank, long id, Group group) {
        super(rank.engine().contexts().open(id, group), rank.eagerBytes());
        this.rank = rank;
        membership = engine.membership();
        agreement = new Agreement(context);
        context.setHandler(new CommunicatorHandler(messages, collectives, agreement, this::leave));
    }

    @Override
    public int rank() {
        return context.self();
    }

    @Override
    public int size() {
        return context.size();
    }

    @Override
    public int rankIn(Communicator other, int member) {
        if (!(requireNonNull(other) instanceof GroupCommunicator ours) || !ours.rank.isInJobOf(rank)) {
            throw new IllegalArgumentException(
                    context.cannot("translate a rank") + "the other communicator belongs to another job");
        }
        if (member == NO_RANK) {
            return NO_RANK;
        }
        Arguments.requireMember(context, member, "translate a rank");
        int there = ours.context.group().memberOf(context.group().rankOf(member));
        return there == Group.ABSENT ? NO_RANK : there;
    }

    @Override
    public Route routeTo(int member) {
        Arguments.requireMember(context, member, "find a route");
        Route planned = engine.topology().routeTo(context.group().rankOf(member));
        if (planned != Route.RDMA || !engine.topology().isAutomatic()) {
            return planned;
        }
        // Only a real read tells whether RDMA works between two ranks.
        return locked(() -> awaitConnection(member).route());
    }

    @Override
    public void connect(int... members) {
        int[] peers = Arrays.stream(members).filter(member -> member != NO_RANK).toArray();
        Arrays.stream(peers).forEach(member -> Arguments.requireMember(context, member, "connect"));
        engine.lock();
        try {
            context.requireUsable("connect");
            Arrays.stream(peers).forEach(context::channelTo);
            for (int member : peers) {
                awaitConnection(member);
                context.requireAlive(member, "connect");
            }
        } finally {
            engine.unlock();
        }
    }

    @Override
    public Arena newArena() {
        context.requireOpen("create an arena");
        return new RegisteredArena(context);
    }

    @Override
    public Statistics statistics() {
        return locked(() -> {
            Counters counters = engine.counters();
            return new Snapshot(
                    counters.bytesCopied,
                    counters.fragmentsSent,
                    counters.fragmentsReceived,
                    Stream.of(Route.SHARED_MEMORY, Route.RDMA, Route.TCP)
                            .mapToInt(engine.channels()::connectedBy)
                            .sum());
        });
    }

    @Override
    public Window allocate(long bytes, WindowOption... options) {
        try (var _ = turn.take()) {
            return new WindowFactory(context, collectives, options).allocate(bytes);
        }
    }

    @Override
    public Window expose(MemorySegment memory, WindowOption... options) {
        try (var _ = turn.take()) {
            return new WindowFactory(context, collectives, options).expose(memory);
        }
    }

    @Override
    public DynamicWindow dynamic(WindowOption... options) {
        try (var _ = turn.take()) {
            return new WindowFactory(context, collectives, options).dynamic();
        }
    }

    @Override
    public Communicator split(int color, int key) {
        return split("split", color, key);
    }

    @Override
    public Communicator splitByHost() {
        return split("splitByHost", engine.topology().hostOf(engine.rank()), 0);
    }

    @Override
    public Communicator duplicate() {
        return split("duplicate", 0, 0);
    }

    @Override
    public void revoke() {
        engine.lock();
        try {
            if (!context.isClosed()) {
                context.revoke();
            }
        } finally {
            engine.unlock();
        }
    }

    @Override
    public boolean isRevoked() {
        return locked(() -> {
            engine.poll();
            return context.isRevoked();
        });
    }

    @Override
    public int[] acknowledgeFailures() {
        return locked(() -> {
            context.requireOpen("acknowledge failures");
            engine.poll();
            return context.acknowledgeDeaths();
        });
    }

    @Override
    public boolean agree(boolean vote) {
        try (var _ = turn.take()) {
            return agreement.agree(vote, false, "agree").vote();
        }
    }

    @Override
    public Communicator shrink() {
        try (var _ = turn.take()) {
            Ballot outcome;
            do {
                outcome = agreement.agree(false, true, "shrink");
            } while (!outcome.allShrink());
            BitSet dead = outcome.dead();
            IntStream survivors = IntStream.range(0, size()).filter(member -> !dead.get(member));
            return derive(outcome.contextId(), survivors, () -> agreement.agree(false, true, "shrink"));
        }
    }

    @Override
    public void abort(int exitStatus) {
        rank.abort(exitStatus);
    }

    @Override
    public void close() {
        if (context.id() == Contexts.WORLD_ID) {
            rank.leaveJob(false);
            return;
        }
        engine.lock();
        try {
            leave();
        } finally {
            engine.unlock();
        }
    }

    private void leave() {
        if (!context.isClosed()) {
            try {
                messages.close();
            } finally {
                context.close();
                messages.onDeparture(context.self());
                agreement.close();
                engine.poll();
            }
        }
    }

    private Communicator split(String call, int color, int key) {
        try (var _ = turn.take()) {
            ByteBuffer own = ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(engine.contexts().newId())
                    .putInt(color)
                    .putInt(key);
            ByteBuffer all = collectives.allGather(call, own);
            int each = own.capacity();
            int[] members = IntStream.range(0, size())
                    .filter(member -> all.getInt(member * each + Long.BYTES) == color)
                    .boxed()
                    .sorted(Comparator.comparingInt(member -> all.getInt(member * each + Long.BYTES + Integer.BYTES)))
                    .mapToInt(Integer::intValue)
                    .toArray();
            return derive(all.getLong(members[0] * each), Arrays.stream(members), () -> {
                collectives.barrier(call);
                // A member that fails in the first may take one that has yet to open for gone, and drop its context.
                // It would then answer no agreement, so no other member may succeed.
                collectives.barrier(call);
            });
        }
    }

    /** Records for a context that is not open are dropped, so no member goes on before all have opened it. */
    private Communicator derive(long id, IntStream members, Runnable synchronise) {
        GroupCommunicator derived = new GroupCommunicator(
                rank, id, new Group(members.map(context.group()::rankOf).toArray()));
        try {
            synchronise.run();
            return derived;
        } catch (RuntimeException e) {
            derived.leave();
            derived.context.abandon();
            throw e;
        }
    }

    private Channel awaitConnection(int member) {
        Channel channel = context.channelTo(member);
        try (Wait wait = context.await("a connection", member)) {
            while (!channel.isConnected() && !membership.isDead(channel.rank()) && !engine.isStopped()) {
                wait.pause();
            }
        }
        return channel;
    }

    private <T> T locked(Supplier<T> action) {
        engine.lock();
        try {
            return action.get();
        } finally {
            engine.unlock();
        }
    }
}
