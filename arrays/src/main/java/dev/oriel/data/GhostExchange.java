package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.OrielException;
import dev.oriel.RankLeftException;
import dev.oriel.Window;
import dev.oriel.data.Decomposition.Piece;
import dev.oriel.data.common.ElementType;
import dev.oriel.spi.BusyMarker;
import dev.oriel.spi.CollectiveCalls;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The halo exchange: one put and one signal to each neighbour, with no handshake.
 *
 * <p>A put straight into the ghosts would first have to ask whether their owner has finished reading them. So updates
 * alternate between two {@link GhostBuffers}. The buffer for update n is known to be free, since a neighbour signals
 * update n - 1 only after it has unpacked update n - 2.
 */
final class GhostExchange {
    /**
     * A window has 256 signals. Each neighbour uses a pair, for even and odd updates. With more than 128 neighbours,
     * some share a pair.
     */
    private static final int SIGNAL_PAIRS = 128;

    /** The data for or from one neighbour: strided in this rank's array, and packed in the receiver's buffer. */
    private record GhostMessage(int rank, long offset, long bufferBytes, Datatype packed, Datatype strided) {
        long offsetIn(long update) {
            return offset + (update & 1) * bufferBytes;
        }
    }

    private final Window window;
    private final MemorySegment local;
    private final int self;
    private final long ghostBytes;
    private final GhostMessage[] outgoing;
    private final GhostMessage[] incoming;
    private final Datatype wrapSources;
    private final Datatype wrapGhosts;
    private final int[] signalPairAtNeighbour;
    private final int[][] sendersBySignalPair;

    /** How many updates have been sent, and how many unpacked. They differ by at most one. */
    private long started;

    private volatile long finished;

    /** Tells {@code --check} that the program may access the ghosts again. */
    private volatile Runnable freeGhosts = () -> {};

    GhostExchange(Window window, ElementType type, Decomposition blocks, int self) {
        this.window = window;
        this.self = self;
        CollectiveCalls.useSignalsOf(window);
        local = window.local();
        ghostBytes = blocks.filledGhostsOf(self) * type.bytes;
        StridedLayout layout = StridedLayout.dense(type, blocks.withGhosts(self));
        GhostBuffers own = new GhostBuffers(type, blocks, self);
        wrapSources = strided(layout, own.ownPieces(), Piece::box);
        wrapGhosts = strided(layout, own.ownPieces(), Piece::unwrapped);
        List<Integer> neighbours = own.neighbours();
        outgoing = new GhostMessage[neighbours.size()];
        incoming = new GhostMessage[neighbours.size()];
        signalPairAtNeighbour = new int[neighbours.size()];
        for (int i = 0; i < neighbours.size(); i++) {
            int neighbour = neighbours.get(i);
            GhostBuffers theirs = new GhostBuffers(type, blocks, neighbour);
            outgoing[i] = message(type, layout, theirs, neighbour, self, Piece::box);
            incoming[i] = message(type, layout, own, self, neighbour, Piece::unwrapped);
            signalPairAtNeighbour[i] = theirs.neighbours().indexOf(self) % SIGNAL_PAIRS;
        }
        sendersBySignalPair = IntStream.range(0, Math.min(SIGNAL_PAIRS, neighbours.size()))
                .mapToObj(pair -> IntStream.iterate(pair, i -> i < neighbours.size(), i -> i + SIGNAL_PAIRS)
                        .map(neighbours::get)
                        .toArray())
                .toArray(int[][]::new);
    }

    void update() {
        finishUninterruptibly(start());
    }

    /** Sends this rank's pieces, and returns the number of the update. */
    private long start() {
        finishUninterruptibly(started - 1);

        try {
            for (int i = 0; i < outgoing.length; i++) {
                GhostMessage message = outgoing[i];
                window.put(message.rank, message.offsetIn(started), message.packed, local, message.strided);
                window.signal(message.rank, signalOf(signalPairAtNeighbour[i], started));
            }
            if (wrapSources.byteSize() > 0) {
                window.get(self, 0, wrapSources, local, wrapGhosts);
                window.flushLocal(self);
            }
            for (GhostMessage message : outgoing) {
                window.flushLocal(message.rank);
            }
            return started++;
        } catch (RuntimeException | Error e) {
            CollectiveCalls.giveUp(window, "updateGhosts", e);
            throw e;
        }
    }

    /** Starts an update. Until it completes, {@code --check} reports any access to the ghosts by the program. */
    long startAsync() {
        long update = start();
        if (window instanceof BusyMarker marker) {
            Datatype[] ghosts = Stream.concat(
                            Stream.of(wrapGhosts), Stream.of(incoming).map(GhostMessage::strided))
                    .toArray(Datatype[]::new);
            freeGhosts =
                    marker.markBusy("updateGhostsAsync", local, StridedLayout.joined(new long[ghosts.length], ghosts));
        }
        return update;
    }

    /**
     * Waits for the neighbours' pieces and unpacks them, unless that is already done. Any thread may call it. A timeout
     * or an interrupt throws as in {@code awaitSignal}, and leaves the update pending.
     */
    void finish(long update, @Nullable Duration timeout) {
        long start = timeout == null ? 0 : System.nanoTime();
        try {
            for (int pair = 0; pair < sendersBySignalPair.length && update >= finished; pair++) {
                if (timeout == null) {
                    window.awaitSignal(signalOf(pair, update), countOf(pair, update), sendersBySignalPair[pair]);
                } else {
                    Duration left =
                            timeout.isPositive() ? timeout.minusNanos(System.nanoTime() - start) : Duration.ZERO;
                    window.awaitSignal(signalOf(pair, update), countOf(pair, update), left, sendersBySignalPair[pair]);
                }
            }
            if (update >= finished) {
                unpack(update);
            }
        } catch (RuntimeException | Error e) {
            // This rank has sent its data, so most failures here hold up no one. But if a neighbour has closed the
            // array, only its own neighbours notice, and the ranks further away must be told.
            if (e instanceof RankLeftException || e instanceof Error) {
                CollectiveCalls.giveUp(window, "updateGhosts", e);
            }
            throw e;
        }
    }

    /**
     * Ignores interrupts, because after an exception the caller could not tell whether its next call continues this
     * update or starts another.
     */
    private void finishUninterruptibly(long update) {
        boolean interrupted = false;
        try {
            while (update >= finished) {
                try {
                    finish(update, null);
                } catch (OrielException e) {
                    if (!isInterrupt(e)) {
                        throw e;
                    }
                    interrupted |= Thread.interrupted();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static boolean isInterrupt(Throwable e) {
        return e.getClass() == OrielException.class && Thread.currentThread().isInterrupted();
    }

    long ghostBytes() {
        return ghostBytes;
    }

    private synchronized void unpack(long update) {
        if (update == finished) {
            freeGhosts.run();
            for (GhostMessage message : incoming) {
                window.get(self, message.offsetIn(update), message.packed, local, message.strided);
            }
            window.flushLocal(self);
            finished = update + 1;
        }
    }

    private static int signalOf(int pair, long update) {
        return 2 * pair + (int) (update & 1);
    }

    private long countOf(int pair, long update) {
        return (update / 2 + 1) * sendersBySignalPair[pair].length;
    }

    private static GhostMessage message(
            ElementType type,
            StridedLayout layout,
            GhostBuffers buffers,
            int receiver,
            int sender,
            Function<Piece, Box> localBox) {
        Datatype strided = strided(layout, buffers.piecesFrom(sender), localBox);
        Datatype packed = type.datatype.repeat(strided.byteSize() / type.bytes);
        return new GhostMessage(receiver, buffers.offsetOf(sender), buffers.bufferBytes(), packed, strided);
    }

    private static Datatype strided(StridedLayout layout, List<Piece> pieces, Function<Piece, Box> localBox) {
        return layout.datatypeOf(pieces.stream().map(localBox).toList());
    }
}
