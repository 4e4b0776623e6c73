package dev.oriel.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.function.BiFunction;

/** Ordered links that delay, refuse and break as a simulation's seed says. Each rank learns of a death in its own time. */
final class SimulatedNetwork {
    private static final int MAX_IN_FLIGHT = 4;

    private final Simulation simulation;
    private final Wire[][] wires;
    private final BitSet gone = new BitSet();

    private BiFunction<Integer, byte[], byte[]> tamperer = (_, fragment) -> fragment;

    SimulatedNetwork(Simulation simulation) {
        this.simulation = simulation;
        wires = new Wire[simulation.size][simulation.size];
    }

    /** The function gets each fragment with its sender. */
    void tamper(BiFunction<Integer, byte[], byte[]> function) {
        tamperer = function;
    }

    void cutOff(int rank, boolean losesData) {
        gone.set(rank);
        for (Wire wire : wires[rank]) {
            while (losesData && wire != null && !wire.inFlight.isEmpty() && simulation.random.nextBoolean()) {
                wire.inFlight.removeLast();
                wire.consumed = wire.inFlight.isEmpty() ? 0 : wire.consumed;
            }
        }
    }

    Transport transportOf(int rank) {
        return new Port(rank);
    }

    private Wire wire(int from, int to) {
        if (wires[from][to] == null) {
            wires[from][to] = new Wire(from, to);
        }
        return wires[from][to];
    }

    private final class Wire implements Link {
        final ArrayDeque<byte[]> inFlight = new ArrayDeque<>();
        final int from;
        final int to;
        final MemorySegment buffer = MemorySegment.ofArray(new long[FRAGMENT_BYTES / Long.BYTES]);

        /** Some links are much slower than others. */
        final int delay = 1 << simulation.random.nextInt(5);

        int consumed;
        boolean closed;

        Wire(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public boolean isConnected() {
            return !closed;
        }

        @Override
        public long tryClaim() {
            return closed || inFlight.size() >= MAX_IN_FLIGHT ? FULL : 0;
        }

        @Override
        public MemorySegment buffer() {
            return buffer;
        }

        @Override
        public void send(int bytes) {
            simulation.step(from);
            if (!gone.get(from) && !gone.get(to)) {
                inFlight.add(tamperer.apply(from, buffer.asSlice(0, bytes).toArray(JAVA_BYTE)));
            }
        }

        @Override
        public void nudge() {
            simulation.step(from);
        }

        @Override
        public boolean isDrained() {
            return true;
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private final class Port implements Transport {
        private final int rank;

        Port(int rank) {
            this.rank = rank;
        }

        @Override
        public Link connect(int peer) {
            return wire(rank, peer);
        }

        @Override
        public int poll(Receiver receiver) {
            int work = 0;
            for (int peer = 0; peer < wires.length; peer++) {
                Wire in = wires[peer][rank];
                Wire out = wires[rank][peer];
                if (out != null && out.closed) {
                    continue;
                }
                if (in != null && !in.inFlight.isEmpty() && !gone.get(rank)) {
                    work += simulation.random.nextInt(in.delay) == 0 ? deliver(in, receiver) : 0;
                } else if (out != null
                        && (gone.get(peer) || gone.get(rank) || (in != null && in.closed))
                        && simulation.random.nextInt(4 * out.delay) == 0) {
                    out.closed = true;
                    receiver.onLinkLost(peer, "the simulation ended it");
                    work++;
                }
            }
            if (work > 0) {
                simulation.noteProgress();
            }
            return work;
        }

        private int deliver(Wire wire, Receiver receiver) {
            byte[] fragment = wire.inFlight.element();
            MemorySegment memory = MemorySegment.ofArray(fragment);
            int taken = receiver.onFragment(wire.from, memory, wire.consumed, fragment.length - wire.consumed);
            wire.consumed += taken;
            if (wire.consumed == fragment.length) {
                wire.inFlight.remove(fragment);
                wire.consumed = 0;
            }
            return Integer.signum(taken);
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public boolean arm() {
            return true;
        }

        @Override
        public void await(long timeoutNanos) {}

        @Override
        public void wake() {}

        @Override
        public void tick(Receiver receiver) {}

        @Override
        public void close() {
            cutOff(rank, false);
        }
    }
}
