package dev.oriel.launcher;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.UnixSocket;
import dev.oriel.ffm.pmi.Loss;
import dev.oriel.ffm.pmi.PmiChannel;
import dev.oriel.ffm.pmi.PmiLine;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/**
 * Serves PMI-1 on an abstract Unix socket for as long as this process lives. The job's secret passes through it, so it
 * accepts only the processes that the launcher started, and each only once. The kernel tells it a peer's process id.
 */
final class PmiServer {
    interface AbortListener {
        void onAbort(int rank, int exitStatus);
    }

    interface LossListener {
        void onLoss(int reporter, Loss loss);
    }

    private final String name = "oriel-" + ProcessHandle.current().pid() + "-"
            + ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    private final UnixSocket listener;
    private final PmiStore store;
    private final AbortListener abortListener;
    private final LossListener lossListener;
    private final int ranks;

    PmiServer(int ranks, PmiStore store, AbortListener abortListener, LossListener lossListener) {
        this.ranks = ranks;
        this.lossListener = lossListener;
        this.store = store;
        this.abortListener = abortListener;
        listener = UnixSocket.listen(name, ranks);
    }

    String socketName() {
        return name;
    }

    /** Ranks that connected before this call have waited in the backlog. */
    void start(Map<Long, Integer> rankByProcess, Consumer<Errno> onFailure) {
        Map<Long, Integer> expected = new HashMap<>(rankByProcess);
        Thread.ofPlatform().name("pmi-accept").daemon().start(() -> {
            try (listener) {
                while (!expected.isEmpty()) {
                    UnixSocket socket = listener.accept();
                    Integer rank = expected.remove(socket.peerProcess());
                    if (rank == null) {
                        socket.close();
                    } else {
                        Thread.ofPlatform().name("pmi-" + rank).daemon().start(() -> serve(rank, socket));
                    }
                }
            } catch (Errno e) {
                onFailure.accept(e);
            }
        });
    }

    private void serve(int rank, UnixSocket socket) {
        store.setConnected(rank, true);
        try (socket) {
            PmiChannel channel = PmiChannel.over(socket);
            PmiLine request = channel.read();
            for (; !request.command().equals("abort"); request = channel.read()) {
                if (request.command().equals(Loss.COMMAND)) {
                    passOn(rank, Loss.parse(request));
                } else {
                    channel.write(store.answer(rank, request));
                }
            }
            abortListener.onAbort(rank, request.number("exitcode"));
        } catch (ProtocolException e) {
            Console.say("rank " + rank + " broke the start-up protocol: " + e.getMessage());
        } catch (IOException | InterruptedException rankEnded) {
            // The rank has ended, and the supervisor reports that from its exit status.
        } finally {
            store.setConnected(rank, false);
        }
    }

    private void passOn(int reporter, Loss loss) throws ProtocolException {
        if (loss.rank() < 0 || loss.rank() >= ranks) {
            throw new ProtocolException("the job has no rank " + loss.rank());
        }
        lossListener.onLoss(reporter, loss);
    }
}
