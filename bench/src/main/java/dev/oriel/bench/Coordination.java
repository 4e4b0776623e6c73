package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;

/** The cases in which ranks wait for each other: signals, a shared counter, messages and collectives. */
final class Coordination {
    private static final int TAG = 0;
    private static final int SIGNAL = 0;

    private Coordination() {}

    static Workload signalPingPong(Trial trial) {
        WindowKind.Opened opened = trial.openWindow();
        Window window = opened.window();
        trial.hold(window.lockAll());
        MemorySegment source = trial.source();
        int peer = trial.peer();
        int[] senders = {peer};
        long base = opened.bases()[peer];
        boolean first = trial.isOrigin();
        long[] trips = {0};
        return new Workload(
                2,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        if (first) {
                            window.putAndSignal(peer, base, source, SIGNAL);
                        }
                        window.awaitSignal(SIGNAL, ++trips[0], senders);
                        if (!first) {
                            window.putAndSignal(peer, base, source, SIGNAL);
                        }
                    }
                },
                steps -> {
                    Data.expect("the signal", steps, window.signalCount(SIGNAL));
                    Data.expectCopy(opened.memory().asSlice(0, trial.bytes()), peer);
                });
    }

    /** The last rank owns the counter, so that it is remote for the rank that is timed. */
    static Workload counter(Trial trial) {
        WindowKind.Opened opened = trial.openWindow();
        Window window = opened.window();
        trial.hold(window.lockAll());
        Communicator ranks = trial.ranks();
        int owner = ranks.size() - 1;
        long base = opened.bases()[owner];
        long[] ticketSum = {0};
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ticketSum[0] += window.fetchAndOp(owner, base, JAVA_LONG, 1L, Op.SUM);
                    }
                },
                steps -> {
                    long tickets = steps * ranks.size();
                    Data.expect(
                            "twice the tickets' sum",
                            tickets * (tickets - 1),
                            2 * ranks.allReduce(ticketSum[0], Op.SUM));
                });
    }

    static Workload sendPingPong(Trial trial) {
        return sendPingPong(trial, trial.source(), trial.buffer());
    }

    static Workload sendArrays(Trial trial) {
        return sendPingPong(trial, trial.array().copyFrom(trial.source()), trial.array());
    }

    private static Workload sendPingPong(Trial trial, MemorySegment source, MemorySegment destination) {
        Communicator ranks = trial.ranks();
        int peer = trial.peer();
        boolean first = trial.isOrigin();
        return new Workload(
                2,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        if (first) {
                            ranks.send(peer, TAG, source);
                        }
                        ranks.receive(peer, TAG, destination);
                        if (!first) {
                            ranks.send(peer, TAG, source);
                        }
                    }
                },
                _ -> Data.expectCopy(destination, peer));
    }

    static Workload sendBurst(Trial trial) {
        Communicator ranks = trial.ranks();
        boolean sends = trial.isOrigin();
        MemorySegment memory = sends ? trial.source() : trial.buffer();
        MemorySegment[] pieces = trial.pieces(memory);
        MemorySegment receipt = memory.asSlice(0, 0);
        Request[] requests = new Request[pieces.length];
        int peer = trial.peer();
        return new Workload(
                pieces.length,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        for (int j = 0; j < pieces.length; j++) {
                            requests[j] = sends
                                    ? ranks.sendAsync(peer, TAG, pieces[j])
                                    : ranks.receiveAsync(peer, TAG, pieces[j]);
                        }
                        Request.awaitAll(requests);
                        if (sends) {
                            ranks.receive(peer, TAG, receipt);
                        } else {
                            ranks.send(peer, TAG, receipt);
                        }
                    }
                },
                _ -> Data.expectCopy(memory, Trial.ORIGIN));
    }

    static Workload barrier(Trial trial) {
        Communicator ranks = trial.ranks();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ranks.barrier();
                    }
                },
                _ -> {});
    }

    static Workload allReduceLong(Trial trial) {
        Communicator ranks = trial.ranks();
        long value = Data.word(ranks.rank(), 0);
        long sum = sumOverRanks(ranks.size(), 0);
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        Data.expect("the sum", sum, ranks.allReduce(value, Op.SUM));
                    }
                },
                _ -> {});
    }

    static Workload allReduce(Trial trial) {
        return allReduce(trial, trial.source(), trial.buffer());
    }

    static Workload allReduceArrays(Trial trial) {
        return allReduce(trial, trial.array().copyFrom(trial.source()), trial.array());
    }

    private static Workload allReduce(Trial trial, MemorySegment source, MemorySegment result) {
        Communicator ranks = trial.ranks();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ranks.allReduce(source, result, JAVA_LONG, Op.SUM);
                    }
                },
                _ -> Data.expectWords(result, i -> sumOverRanks(ranks.size(), i)));
    }

    private static long sumOverRanks(int ranks, long index) {
        long sum = 0;
        for (int rank = 0; rank < ranks; rank++) {
            sum += Data.word(rank, index);
        }
        return sum;
    }
}
