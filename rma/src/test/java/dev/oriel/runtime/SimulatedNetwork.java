package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.Route;
import dev.oriel.transport.Link;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** Ordered links that delay, refuse and break as a simulation's seed says. Each rank learns of a fault in its own time. */
final class SimulatedNetwork {
    private static final int MAX_IN_FLIGHT = 4;
    private static final long NEVER = SimulatedThreads.NEVER;

    enum Breakage {
        DROPS_ONE_WAY,
        DROPS_BOTH_WAYS,
        RESET_AT_ONE_END,
        RESET_AT_BOTH_ENDS,
        TIMED_OUT_AT_ONE_END,
        TIMED_OUT_AT_BOTH_ENDS
    }

    private record Fragment(byte[] bytes, long dueNanos) {}

    /** What every fragment takes, or 0 if the seed says. */
    long fixedDelayNanos;

    long bytesBetweenHosts;

    private final Simulation simulation;
    private final SimulatedThreads threads;
    private final Wire[][] wires;
    /** By rank, those of its wires that exist. */
    private final Wire[][] wiresFrom;

    private final ArrayDeque<MemorySegment> idleBuffers = new ArrayDeque<>();
    private final Map<Route, Port[]> ports = new EnumMap<>(Route.class);
    private final long[] shortUntil;
    private final BitSet ended = new BitSet();
    private BiFunction<Integer, byte[], byte[]> tamperer = (_, fragment) -> fragment;
    private int heldRank = -1;
    private Predicate<byte[]> holds = _ -> false;

    SimulatedNetwork(Simulation simulation) {
        this.simulation = simulation;
        threads = simulation.threads;
        wires = new Wire[simulation.size][simulation.size];
        wiresFrom = new Wire[simulation.size][0];
        shortUntil = new long[simulation.size];
    }

    /** The function gets each fragment with its sender. */
    void tamper(BiFunction<Integer, byte[], byte[]> function) {
        tamperer = function;
    }

    /** Keeps some fragments from a rank, with all that is behind them, and the news of lost links too; -1 for no rank. */
    void hold(int rank, Predicate<byte[]> which) {
        heldRank = rank;
        holds = which;
        ports.values().stream().flatMap(Arrays::stream).filter(Objects::nonNull).forEach(Port::wake);
    }

    void endProcess(int rank, boolean losesData) {
        ended.set(rank);
        for (int peer = 0; peer < wires.length; peer++) {
            Wire out = wires[rank][peer];
            if (out != null) {
                while (losesData
                        && out.inFlight.size() > Integer.signum(out.consumed)
                        && simulation.random.nextBoolean()) {
                    out.inFlight.removeLast();
                }
                out.end(out.route == Route.TCP ? LinkLoss.CLOSED : LinkLoss.ENDED);
            }
        }
    }

    /** From now on, nothing passes in one direction, and neither end is told. */
    void drop(int from, int to) {
        wire(from, to).drops = true;
        wire(from, to).loseUndelivered();
    }

    /** Where only one direction or one end is meant, it is that towards the second rank. */
    void breakLink(int from, int to, Breakage way) {
        switch (way) {
            case DROPS_ONE_WAY, DROPS_BOTH_WAYS -> {}
            case RESET_AT_ONE_END -> wire(from, to).end(LinkLoss.CLOSED);
            case TIMED_OUT_AT_ONE_END -> wire(from, to).end(LinkLoss.UNREACHABLE);
            case RESET_AT_BOTH_ENDS, TIMED_OUT_AT_BOTH_ENDS -> {
                LinkLoss seen = way == Breakage.RESET_AT_BOTH_ENDS ? LinkLoss.CLOSED : LinkLoss.UNREACHABLE;
                wire(from, to).end(seen);
                wire(to, from).end(seen);
            }
        }
        drop(from, to);
        if (way != Breakage.DROPS_ONE_WAY) {
            drop(to, from);
        }
    }

    /** One direction has no room for a while. */
    void fill(int from, int to, long nanos) {
        wire(from, to).fullUntil = threads.now() + nanos;
    }

    boolean isOpen(int from, int to) {
        return wire(from, to).isConnected();
    }

    /** The rank can neither make nor take a new connection for a while. */
    void runShort(int rank, long nanos) {
        shortUntil[rank] = threads.now() + nanos;
    }

    Transport newTransport(int rank, Route route) {
        Port port = new Port(rank, route);
        ports.computeIfAbsent(route, _ -> new Port[wires.length])[rank] = port;
        return port;
    }

    private Wire wire(int from, int to) {
        if (wires[from][to] == null) {
            wires[from][to] = new Wire(from, to);
            wires[to][from] = new Wire(to, from);
            for (int end : new int[] {from, to}) {
                wiresFrom[end] =
                        Arrays.stream(wires[end]).filter(Objects::nonNull).toArray(Wire[]::new);
            }
        }
        return wires[from][to];
    }

    /** One direction of a link. */
    private final class Wire implements Link {
        final ArrayDeque<Fragment> inFlight = new ArrayDeque<>();
        final int from;
        final int to;
        final Route route;
        /** Some links are much slower than others. */
        final int slowness = simulation.random.nextInt(1, 14);

        final int room = fixedDelayNanos > 0 ? MAX_IN_FLIGHT : simulation.random.nextInt(1, MAX_IN_FLIGHT + 1);

        MemorySegment buffer;
        long fullUntil;
        int consumed;
        boolean wanted;
        boolean connected;
        boolean refused;
        boolean closed;
        boolean drops;
        LinkLoss loss;
        long lossDueNanos = NEVER;

        Wire(int from, int to) {
            this.from = from;
            this.to = to;
            route = simulation.hosts[from] == simulation.hosts[to] ? Route.SHARED_MEMORY : Route.TCP;
        }

        Wire back() {
            return wires[to][from];
        }

        Port receiver() {
            return ports.get(route)[to];
        }

        long later() {
            if (fixedDelayNanos > 0) {
                return threads.now() + fixedDelayNanos;
            }
            return threads.now() + simulation.random.nextLong(1_000L << simulation.random.nextInt(slowness + 1));
        }

        /** The receiving end will learn that this direction has ended, after all that is on its way. */
        void end(LinkLoss seen) {
            if (loss == null && !drops) {
                loss = seen;
                lossDueNanos = later();
                receiver().wakeAt(lossDueNanos);
            }
        }

        /** A stream has no holes, so all that is behind a lost fragment is lost too. */
        void loseUndelivered() {
            while (inFlight.stream().anyMatch(fragment -> fragment.dueNanos > threads.now())) {
                inFlight.removeLast();
            }
        }

        /** When the receiver next has something to do here. */
        long dueNanos() {
            if (back().closed) {
                return NEVER;
            }
            if (inFlight.isEmpty()) {
                return to == heldRank || !back().wanted ? NEVER : lossDueNanos;
            }
            return to == heldRank && holds.test(inFlight.element().bytes) ? NEVER : inFlight.element().dueNanos;
        }

        /** Tells whether the link has just come up. */
        boolean tryToConnect() {
            if (connected || !wanted || closed || shortage() != null) {
                return false;
            }
            if (ended.get(to) || back().closed) {
                back().end(
                                route != Route.TCP
                                        ? LinkLoss.ENDED
                                        : ended.get(to) ? LinkLoss.CLOSED : LinkLoss.UNREACHABLE);
            }
            if (route == Route.TCP && shortUntil[to] > threads.now()) {
                var _ = simulation.engineOf(to).reserve().spendDescriptor();
            } else if (route != Route.TCP) {
                connected = true;
            } else if (!drops && !back().drops && back().loss == null) {
                connected = true;
                back().connected = true;
                back().wanted = true;
            }
            return connected;
        }

        @Override
        public boolean isConnected() {
            return connected && !closed;
        }

        @Override
        public String shortage() {
            return !connected && shortUntil[from] > threads.now() ? "the simulation has no descriptors" : null;
        }

        @Override
        public long tryClaim() {
            simulation.step(from);
            refused = inFlight.size() >= room || fullUntil > threads.now();
            return !isConnected() || refused ? FULL : 0;
        }

        @Override
        public MemorySegment buffer() {
            buffer = buffer != null
                    ? buffer
                    : !idleBuffers.isEmpty()
                            ? idleBuffers.pop()
                            : MemorySegment.ofArray(new long[FRAGMENT_BYTES / Long.BYTES]);
            return buffer;
        }

        @Override
        public void send(int bytes) {
            simulation.step(from);
            if (!drops && !closed && !ended.get(from) && !ended.get(to)) {
                byte[] fragment = tamperer.apply(from, buffer.asSlice(0, bytes).toArray(JAVA_BYTE));
                bytesBetweenHosts += route == Route.TCP ? bytes : 0;
                inFlight.add(new Fragment(fragment, later()));
                receiver().wakeAt(inFlight.element().dueNanos);
            }
            idleBuffers.push(buffer);
            buffer = null;
            simulation.step(from);
        }

        @Override
        public void nudge() {
            simulation.step(from);
            if (route != Route.TCP && receiver().armed) {
                receiver().wake();
            }
        }

        @Override
        public boolean isDrained() {
            return true;
        }

        @Override
        public void close() {
            closed = true;
            if (route == Route.TCP && connected) {
                // Closing a socket with input unread resets it, and drops its output.
                if (!back().inFlight.isEmpty() && loss == null) {
                    loseUndelivered();
                }
                end(LinkLoss.CLOSED);
            }
        }
    }

    private final class Port implements Transport {
        final int rank;
        final Route route;
        Thread sleeper;
        boolean armed;
        boolean rung;

        Port(int rank, Route route) {
            this.rank = rank;
            this.route = route;
        }

        @Override
        public Link connect(int peer) {
            simulation.step(rank);
            Wire wire = wire(rank, peer);
            wire.wanted = true;
            wire.tryToConnect();
            return wire;
        }

        @Override
        public int poll(Receiver receiver) {
            simulation.step(rank);
            int work = rung ? 1 : 0;
            armed &= !rung;
            rung = false;
            for (Wire out : wiresFrom[rank]) {
                if (out.route == route && out.back().dueNanos() <= threads.now()) {
                    work += take(out.back(), receiver);
                }
            }
            return work;
        }

        private int take(Wire wire, Receiver receiver) {
            Fragment fragment = wire.inFlight.peek();
            if (fragment == null) {
                wire.back().close();
                receiver.onLinkLost(wire.from, wire.loss, "the simulation ended it");
                return 1;
            }
            int rest = fragment.bytes.length - wire.consumed;
            int taken = receiver.onFragment(wire.from, MemorySegment.ofArray(fragment.bytes), wire.consumed, rest);
            simulation.step(rank);
            wire.consumed = taken == rest ? 0 : wire.consumed + taken;
            if (taken == rest && wire.inFlight.poll() != null && wire.refused) {
                wire.back().receiver().wake();
            }
            return Integer.signum(taken);
        }

        private long dueNanos() {
            long due = NEVER;
            for (Wire out : wiresFrom[rank]) {
                due = out.route == route ? Math.min(due, out.back().dueNanos()) : due;
            }
            return due;
        }

        void wakeAt(long nanos) {
            if (sleeper != null) {
                threads.wake(sleeper, nanos);
            }
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public boolean arm() {
            armed = true;
            return !rung && dueNanos() > threads.now();
        }

        @Override
        public void await(long timeoutNanos) {
            if (!rung) {
                sleeper = Thread.currentThread();
                threads.park(Math.max(0, Math.min(timeoutNanos, dueNanos() - threads.now())));
                sleeper = null;
            }
        }

        @Override
        public void wake() {
            rung = true;
            wakeAt(threads.now());
        }

        @Override
        public void tick() {
            for (Wire out : wiresFrom[rank]) {
                if (out.route == route && out.tryToConnect()) {
                    wake();
                    out.receiver().wake();
                }
            }
        }

        @Override
        public void close() {
            endProcess(rank, false);
        }
    }
}
