package dev.oriel.conformance.failure;

import dev.oriel.Settings;
import dev.oriel.tcp.TcpProvider;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.ZeroCopyDestination;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** The TCP transports of two ranks on loopback, which only their test drives. */
final class TcpPair implements Receiver, AutoCloseable {
    final List<Transport> ends = new ArrayList<>();

    TcpPair(Settings settings) {
        for (int rank = 0; rank < 2; rank++) {
            ends.add(new TcpProvider().open(new End(rank, settings, ends)).orElseThrow());
        }
    }

    void tick() {
        ends.forEach(end -> end.tick());
    }

    void poll() {
        ends.forEach(end -> end.poll(this));
    }

    @Override
    public int onFragment(int rank, MemorySegment buffer, long offset, int bytes) {
        return bytes;
    }

    @Override
    public void onZeroCopyStart(int rank, long bytes, ZeroCopyDestination destination) {}

    @Override
    public void onZeroCopyEnd(int rank, boolean intact) {}

    @Override
    public void onUnusable(int rank, String cause) {
        throw new AssertionError(cause);
    }

    @Override
    public void onLinkLost(int rank, LinkLoss evidence, String cause) {
        throw new AssertionError(cause);
    }

    @Override
    public void close() {
        ends.forEach(Transport::close);
    }

    private record End(int rank, Settings settings, List<Transport> ends) implements TransportContext {
        @Override
        public int size() {
            return 2;
        }

        @Override
        public byte[] secret() {
            return new byte[32];
        }

        @Override
        public boolean isOnOneMachine() {
            return true;
        }

        @Override
        public String hostNameOf(int other) {
            return "localhost";
        }

        @Override
        public byte[] addressOf(int other) {
            return ends.get(other).address();
        }

        @Override
        public void sendNote(int other, byte[] note) {}

        @Override
        public void countCopied(long bytes) {}
    }
}
