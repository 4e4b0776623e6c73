package dev.oriel.tcp;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A rank's sockets, watched twice: once for polls, and once for the thread that sleeps. A selector is locked while it
 * is waited on, so one could not serve both.
 */
final class Sockets implements Closeable {
    /** Told when its socket is ready. */
    interface Owner {
        void onReady();
    }

    /** One socket's two registrations. */
    final class Watch {
        private final SelectionKey polled;
        private final SelectionKey slept;

        private Watch(SelectableChannel channel, int operations, Owner owner) throws IOException {
            polled = channel.register(poller, operations, owner);
            slept = channel.register(sleeper, operations);
            changed = true;
        }

        void handTo(Owner owner) {
            polled.attach(owner);
        }

        void watchFor(int operations) {
            if (polled.interestOps() != operations) {
                polled.interestOps(operations);
                slept.interestOps(operations);
                changed = true;
            }
        }

        void close() {
            quietly(polled.channel());
            // The socket really closes only when both selectors have forgotten it.
            changed = true;
        }
    }

    private final Selector poller;
    private final Selector sleeper;
    private final List<Owner> ready = new ArrayList<>();

    @SuppressWarnings("UnnecessaryLambda") // Made once, so that a poll allocates nothing.
    private final Consumer<SelectionKey> collect = key -> ready.add((Owner) key.attachment());

    private boolean changed;

    Sockets() throws IOException {
        poller = Selector.open();
        try {
            sleeper = Selector.open();
        } catch (IOException e) {
            poller.close();
            throw e;
        }
    }

    Watch watch(SelectableChannel channel, int operations, Owner owner) throws IOException {
        try {
            channel.configureBlocking(false);
            return new Watch(channel, operations, owner);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    void poll() {
        try {
            poller.selectNow(collect);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (OutOfMemoryError nothingIsLost) {
            // A socket that was ready is still ready at the next poll.
        }
        for (int i = 0; i < ready.size(); i++) {
            ready.get(i).onReady();
        }
        ready.clear();
    }

    /** A selector takes up changes only when a wait begins. */
    void wakeIfChanged() {
        if (changed) {
            changed = false;
            wake();
        }
    }

    /** Called just before a wait begins. */
    void forgetChanges() {
        changed = false;
    }

    void sleep(long timeoutNanos) {
        try {
            sleeper.select(_ -> {}, Math.max(1, TimeUnit.NANOSECONDS.toMillis(timeoutNanos)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Frees the descriptors of closed sockets, for a rank too busy to sleep. No thread may be in {@link #sleep}. */
    void releaseClosed() {
        try {
            sleeper.selectNow(_ -> {});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void wake() {
        sleeper.wakeup();
    }

    /**
     * Closes everything without waiting. A stack overflow inside a call on a socket may have left its lock taken, and
     * closing that socket or its selector would then block for ever. So other threads close them. The output is shut
     * down first, so that each peer sees its stream end in any case.
     */
    void abandon() {
        List<SelectableChannel> channels =
                poller.keys().stream().map(SelectionKey::channel).toList();
        for (SelectableChannel channel : channels) {
            if (channel instanceof SocketChannel socket && socket.isConnected()) {
                quietly(socket::shutdownOutput);
            }
        }
        Thread.startVirtualThread(() -> {
            quietly(poller);
            quietly(sleeper);
            channels.forEach(channel -> Thread.startVirtualThread(() -> quietly(channel)));
        });
    }

    private static void quietly(Closeable ending) {
        try {
            ending.close();
        } catch (IOException nothingLeftToLose) {
            // Linux frees the descriptor regardless.
        }
    }

    @Override
    public void close() throws IOException {
        try (poller;
                sleeper) {
            for (SelectionKey key : List.copyOf(poller.keys())) {
                key.channel().close();
            }
        }
    }
}
