package dev.oriel.rdma;

import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.QueuePair;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Brings queue pairs to RTS. On RoCE that can block for a second, so it happens on other threads. */
final class Connector {
    private static final int MAX_THREADS = 16;

    private final Nic nic;
    private final boolean mayBlock;
    private @Nullable ThreadPoolExecutor threads;

    Connector(Nic nic, LocalPort port) {
        this.nic = nic;
        mayBlock = port.port().isEthernet();
    }

    /** Makes one attempt, and wakes the thread that waits on the NIC when it ends. The queue pair must outlive it. */
    CompletableFuture<Void> connect(QueuePair pair, QueuePair.Path path) {
        Executor executor = mayBlock ? this::runAside : Runnable::run;
        CompletableFuture<Void> attempt = new CompletableFuture<>();
        executor.execute(() -> {
            try {
                pair.connect(path);
                attempt.complete(null);
            } catch (RuntimeException | Error e) {
                attempt.completeExceptionally(e);
            }
        });
        return attempt;
    }

    private void runAside(Runnable attempt) {
        if (threads == null) {
            threads = new ThreadPoolExecutor(
                    MAX_THREADS,
                    MAX_THREADS,
                    1,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    Thread.ofPlatform()
                            .name("oriel-rdma-connect")
                            .daemon()
                            .inheritInheritableThreadLocals(false)
                            .factory());
            threads.allowCoreThreadTimeOut(true);
        }
        try {
            threads.execute(() -> {
                attempt.run();
                nic.wake();
            });
        } catch (OutOfMemoryError noThread) {
            attempt.run();
        }
    }

    /** Drops the attempts that have not begun, and waits for the others. */
    void close() {
        if (threads != null) {
            threads.getQueue().clear();
            threads.close();
        }
    }
}
