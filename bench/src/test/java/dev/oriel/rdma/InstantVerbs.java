package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.ffm.libc.Libc;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.NicEvent;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.ffm.verbs.generated.ibv_send_wr;
import dev.oriel.ffm.verbs.generated.ibv_sge;
import dev.oriel.ffm.verbs.generated.ibv_wc;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.LongArrayQueue;

/**
 * NICs that check nothing and finish each request inside its post, so that a benchmark sees only the library's own CPU
 * time. Writes move no data, as they would cost a real NIC's host nothing either.
 */
final class InstantVerbs implements Verbs {
    private static final MemorySegment HOST = SimulatedMemory.HOST;

    /** Stands in for the native call of a real post or poll. */
    private static final MemorySegment NOTHING = Libc.function("labs");

    private final List<Pair> pairs = new CopyOnWriteArrayList<>();

    @Override
    public List<String> deviceNames() {
        return List.of("instant");
    }

    @Override
    public Device describe(String name) {
        List<Gid> gids = List.of(new Gid(0, Gid.Type.INFINIBAND, 0, 1));
        Port port = new Port(1, "active", true, false, 1, 5, 1 << 30, false, gids, List.of(0xFFFF));
        return new Device(name, 1 << 20, 30, 16, false, List.of(port));
    }

    @Override
    public Nic open(String name, int completions, int receives) {
        return new InstantNic();
    }

    @Override
    public long lockableBytes() {
        return Long.MAX_VALUE;
    }

    private record Receive(long id, long address) {}

    private record Arrival(long id, int queuePair, int bytes, int immediate) {}

    private record Unchecked(int lkey, int rkey) implements Nic.Registration {
        @Override
        public void close() {}
    }

    private final class InstantNic implements Nic {
        final LinkedBlockingQueue<Receive> receives = new LinkedBlockingQueue<>();
        final Queue<Arrival> arrivals = new ConcurrentLinkedQueue<>();

        /** A queue pair and an id for each signalled request. */
        final LongArrayQueue finished = new LongArrayQueue();

        private final Semaphore notices = new Semaphore(0);
        private volatile boolean isArmed;

        @Override
        public Registration register(long address, long bytes, Access remote, boolean relaxed) {
            return new Unchecked(1, 1);
        }

        @Override
        public QueuePair createQueuePair(int port, int partitionIndex, int depth, int gatherEntries, int inlineBytes) {
            synchronized (pairs) {
                pairs.add(new Pair(this, pairs.size(), inlineBytes));
                return pairs.getLast();
            }
        }

        @Override
        public void postReceive(long id, long address, int bytes, int lkey) {
            receives.add(new Receive(id, address));
        }

        @Override
        public int poll(Completions completions) {
            Libc.callUnchecked(NOTHING, 0, 0, 0, 0, 0);
            int count = 0;
            for (; count < Completions.CAPACITY && !finished.isEmpty(); count++) {
                ibv_wc.qp_num(completions.entry(count), (int) finished.pollLong());
                ibv_wc.wr_id(completions.entry(count), finished.pollLong());
            }
            for (; count < Completions.CAPACITY && !arrivals.isEmpty(); count++) {
                Arrival arrival = arrivals.remove();
                ibv_wc.qp_num(completions.entry(count), arrival.queuePair);
                ibv_wc.wr_id(completions.entry(count), arrival.id);
                ibv_wc.byte_len(completions.entry(count), arrival.bytes);
                ibv_wc.imm_data(completions.entry(count), arrival.immediate);
            }
            return count;
        }

        @Override
        public Port queryPort(int number) {
            throw new UnsupportedOperationException("no link breaks");
        }

        @Override
        public String describeStatus(int status) {
            throw new AssertionError("nothing fails here");
        }

        @Override
        public void requestNotification() {
            isArmed = true;
        }

        void notice() {
            if (isArmed) {
                isArmed = false;
                wake();
            }
        }

        @Override
        public void await(long timeoutNanos) {
            try {
                var _ = notices.tryAcquire(timeoutNanos, TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }

        @Override
        public void wake() {
            notices.release();
        }

        @Override
        public NicEvent nextEvent() {
            return null;
        }

        @Override
        public void close() {}
    }

    private final class Pair implements QueuePair {
        private final InstantNic nic;
        private final int number;
        private final int inlineBytes;
        private Pair peer;
        private boolean hasFailed;

        Pair(InstantNic nic, int number, int inlineBytes) {
            this.nic = nic;
            this.number = number;
            this.inlineBytes = inlineBytes;
        }

        @Override
        public int number() {
            return number;
        }

        @Override
        public int inlineBytes() {
            return inlineBytes;
        }

        @Override
        public void connect(QueuePair.Path path) {
            peer = pairs.get(path.queuePair());
        }

        @Override
        public void post(WorkRequests requests) {
            Libc.callUnchecked(NOTHING, 0, 0, 0, 0, 0);
            for (long at = requests.head().address();
                    at != 0;
                    at = HOST.get(JAVA_LONG, at + ibv_send_wr.next$offset())) {
                int opcode = HOST.get(JAVA_INT, at + ibv_send_wr.opcode$offset());
                if (opcode != WorkRequests.WRITE) {
                    // The peer frees its memory once it has failed its end.
                    var other = peer;
                    synchronized (other) {
                        if (!other.hasFailed) {
                            move(at, opcode);
                        }
                    }
                }
                if ((HOST.get(JAVA_INT, at + ibv_send_wr.send_flags$offset()) & WorkRequests.SIGNALLED) != 0) {
                    nic.finished.addLong(number);
                    nic.finished.addLong(HOST.get(JAVA_LONG, at + ibv_send_wr.wr_id$offset()));
                    nic.notice();
                }
            }
        }

        /** A read, or a send. Neither has more than one entry. */
        private void move(long request, int opcode) {
            long entry = HOST.get(JAVA_LONG, request + ibv_send_wr.sg_list$offset());
            long local = HOST.get(JAVA_LONG, entry + ibv_sge.addr$offset());
            if (opcode == WorkRequests.READ) {
                long remote = HOST.get(JAVA_LONG, request + ibv_send_wr.wr$offset());
                MemorySegment.copy(HOST, remote, HOST, local, HOST.get(JAVA_INT, entry + ibv_sge.length$offset()));
                return;
            }
            int entries = HOST.get(JAVA_INT, request + ibv_send_wr.num_sge$offset());
            int bytes = entries * HOST.get(JAVA_INT, entry + ibv_sge.length$offset());
            Receive receive = peer.nic.receives.remove();
            MemorySegment.copy(HOST, local, HOST, receive.address, bytes);
            int immediate = HOST.get(JAVA_INT, request + ibv_send_wr.imm_data$offset());
            peer.nic.arrivals.add(new Arrival(receive.id, peer.number, bytes, immediate));
            peer.nic.notice();
        }

        @Override
        public synchronized void fail() {
            hasFailed = true;
        }

        @Override
        public void destroy() {}
    }
}
