package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Region;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import dev.oriel.transport.ZeroCopyDestination;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntUnaryOperator;
import org.agrona.collections.LongArrayList;

/** A few ranks' transports with no engine above them, all driven by the test's thread. */
final class Rig implements AutoCloseable {
    static final BufferOwner NO_OWNER = () -> {
        throw new AssertionError("a buffer was lost");
    };

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(40);

    final Arena arena = Arena.ofShared();

    private final List<End> ends = new ArrayList<>();
    private final ArrayDeque<Runnable> notes = new ArrayDeque<>();
    private final Settings settings;
    private final int size;

    Rig(TransportProvider provider, int size, Settings settings) {
        this.settings = settings;
        this.size = size;
        for (int rank = 0; rank < size; rank++) {
            End end = new End(rank);
            end.transport = (RdmaTransport) provider.open(end).orElseThrow();
            end.copiedBytes = 0;
            ends.add(end);
        }
    }

    End end(int rank) {
        return ends.get(rank);
    }

    RdmaLink link(int from, int to) {
        RdmaLink link = end(from).transport.connect(to);
        until(() -> link.isConnected() && end(to).transport.connect(from).isConnected());
        return link;
    }

    /** New memory, registered on a rank. */
    Exposed expose(int rank, long bytes) {
        MemorySegment memory = arena.allocate(bytes, Long.BYTES);
        return new Exposed(memory, end(rank).transport.register(memory, true));
    }

    record Exposed(MemorySegment memory, Region region) {
        long address() {
            return memory.address();
        }

        int rkey() {
            return region.rkey();
        }
    }

    void poll() {
        while (!notes.isEmpty()) {
            notes.remove().run();
        }
        for (int rank = 0; rank < size; rank++) {
            if (!end(rank).isStopped) {
                end(rank).transport.poll(end(rank));
            }
        }
    }

    void until(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - start < PATIENCE_NANOS, () -> "stuck: " + ends);
            poll();
        }
    }

    void flush(RdmaLink link) {
        until(link::tryFlush);
        until(() -> link.completed() == link.posted());
    }

    void write(RdmaLink link, MemorySegment source, long address, int rkey) {
        long[] done = {0};
        until(() -> (done[0] += link.tryWrite(source, done[0], source.byteSize() - done[0], address + done[0], rkey))
                == source.byteSize());
    }

    void read(RdmaLink link, MemorySegment into, long address, int rkey) {
        long[] done = {0};
        until(() ->
                (done[0] += link.tryRead(into, done[0], into.byteSize() - done[0], address + done[0], rkey, NO_OWNER))
                        == into.byteSize());
        until(() -> link.completed() >= link.busyUntil());
    }

    /** Sends a fragment whose every word is the value. */
    static boolean trySend(Link link, long value, int words) {
        long at = link.tryClaim();
        if (at == Link.FULL) {
            return false;
        }
        for (int i = 0; i < words; i++) {
            link.buffer().set(JAVA_LONG, at + (long) i * Long.BYTES, value);
        }
        link.send(words * Long.BYTES);
        return true;
    }

    @Override
    public void close() {
        ends.forEach(end -> end.transport.close());
        arena.close();
    }

    /** One rank: its context, and a receiver that records what it hears. */
    final class End implements TransportContext, Receiver {
        final List<String> reports = new ArrayList<>();
        final Map<Integer, LongArrayList> words = new HashMap<>();
        RdmaTransport transport;
        long copiedBytes;
        boolean isStopped;

        /** How many bytes it takes at a time from each rank. */
        IntUnaryOperator appetite = _ -> Link.FRAGMENT_BYTES;

        private final int rank;

        End(int rank) {
            this.rank = rank;
        }

        void tick() {
            transport.tick();
            transport.poll(this);
        }

        LongArrayList wordsFrom(int from) {
            return words.computeIfAbsent(from, _ -> new LongArrayList());
        }

        @Override
        public int onFragment(int from, MemorySegment buffer, long offset, int bytes) {
            int taken = Math.min(bytes, appetite.applyAsInt(from));
            for (int at = 0; at < taken; at += Long.BYTES) {
                wordsFrom(from).addLong(buffer.get(JAVA_LONG, offset + at));
            }
            return taken;
        }

        @Override
        public void onZeroCopyStart(int from, long bytes, ZeroCopyDestination destination) {
            throw new AssertionError("RDMA has no zero-copy data");
        }

        @Override
        public void onZeroCopyEnd(int from, boolean intact) {
            throw new AssertionError("RDMA has no zero-copy data");
        }

        @Override
        public void onUnusable(int peer, String cause) {
            reports.add("unusable " + peer + ": " + cause);
        }

        @Override
        public void onLinkLost(int peer, LinkLoss evidence, String cause) {
            reports.add("lost " + peer + ": " + cause);
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public Settings settings() {
            return settings;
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
        public List<BitSet> cpusOfLocalRanksUpToThis() {
            return Collections.nCopies(rank + 1, new BitSet());
        }

        @Override
        public String hostNameOf(int peer) {
            return "host" + peer;
        }

        @Override
        public byte[] addressOf(int peer) {
            return end(peer).transport.address();
        }

        @Override
        public void sendNote(int peer, byte[] note) {
            assertTrue(note.length <= 1024);
            notes.add(() -> end(peer).transport.onNote(rank, note));
        }

        @Override
        public void countCopied(long bytes) {
            copiedBytes += bytes;
        }

        @Override
        public String toString() {
            return reports.toString();
        }
    }
}
