package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.OrielException;
import dev.oriel.RankLeftException;
import dev.oriel.Window;
import dev.oriel.data.BlockGrid.Piece;
import dev.oriel.data.common.ElementType;
import dev.oriel.memory.BusyMarker;
import dev.oriel.recovery.CollectiveCalls;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Updates ghosts in a single one-way trip: one put and one signal to each neighbour.
 *
 * <p>A put straight into the ghosts would first have to ask whether their owner has finished reading them. So it goes
 * into one of two {@link Inboxes}, which take turns, and no one asks whether that is free: a neighbour's signal of the
 * last update shows that it has emptied the inbox of the one before.
 */
final class GhostExchange {
    /** A window's 256 signals, as one pair for each neighbour. Any further neighbours share them. */
    private static final int SIGNAL_PAIRS = 128;

    /** Pieces that are spread over this rank's memory, and packed in some rank's inboxes. */
    private record Parcel(int rank, long offset, long inboxBytes, Datatype packed, Datatype spread) {
        long offsetIn(long update) {
            return offset + (update & 1) * inboxBytes;
        }
    }

    private final Window window;
    private final MemorySegment local;
    private final int self;
    private final long ghostBytes;
    private final Parcel[] outgoing;
    private final Parcel[] incoming;
    private final Datatype ownBoxes;
    private final Datatype ownImages;
    private final int[] pairAtNeighbour;
    private final int[][] sendersOfPair;

    /** How many updates have been sent, and how many unpacked. They differ by at most one. */
    private long started;

    private volatile long finished;

    /** Ends the time in which {@code --check} takes the ghosts for a busy buffer. */
    private volatile Runnable freeGhosts = () -> {};

    GhostExchange(Window window, ElementType type, BlockGrid blocks, int self) {
        this.window = window;
        this.self = self;
        CollectiveCalls.useSignalsOf(window);
        local = window.local();
        ghostBytes = blocks.filledGhostsOf(self) * type.bytes;
        Storage storage = Storage.dense(type, blocks.withGhosts(self));
        Inboxes own = new Inboxes(type, blocks, self);
        ownBoxes = spread(storage, own.ownPieces(), Piece::box);
        ownImages = spread(storage, own.ownPieces(), Piece::image);
        List<Integer> neighbours = own.neighbours();
        outgoing = new Parcel[neighbours.size()];
        incoming = new Parcel[neighbours.size()];
        pairAtNeighbour = new int[neighbours.size()];
        for (int i = 0; i < neighbours.size(); i++) {
            int neighbour = neighbours.get(i);
            Inboxes theirs = new Inboxes(type, blocks, neighbour);
            outgoing[i] = parcel(type, storage, theirs, neighbour, self, Piece::box);
            incoming[i] = parcel(type, storage, own, self, neighbour, Piece::image);
            pairAtNeighbour[i] = theirs.neighbours().indexOf(self) % SIGNAL_PAIRS;
        }
        sendersOfPair = IntStream.range(0, Math.min(SIGNAL_PAIRS, neighbours.size()))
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
                Parcel parcel = outgoing[i];
                window.put(parcel.rank, parcel.offsetIn(started), parcel.packed, local, parcel.spread);
                window.signal(parcel.rank, signalOf(pairAtNeighbour[i], started));
            }
            if (ownBoxes.byteSize() > 0) {
                window.get(self, 0, ownBoxes, local, ownImages);
                window.flushLocal(self);
            }
            for (Parcel parcel : outgoing) {
                window.flushLocal(parcel.rank);
            }
            return started++;
        } catch (RuntimeException | Error e) {
            CollectiveCalls.giveUp(window, "updateGhosts", e);
            throw e;
        }
    }

    /** Starts an update during which the program goes on, and must leave the ghosts alone. */
    long startAsync() {
        long update = start();
        if (window instanceof BusyMarker marker) {
            Datatype[] ghosts = Stream.concat(
                            Stream.of(ownImages), Stream.of(incoming).map(Parcel::spread))
                    .toArray(Datatype[]::new);
            freeGhosts = marker.markBusy("updateGhostsAsync", local, Storage.joined(new long[ghosts.length], ghosts));
        }
        return update;
    }

    /**
     * Waits for the neighbours' pieces and unpacks them, unless that is done. Any thread may call it. The timeout, if there is
     * one, and an interrupt throw as in a wait for a signal, and leave the update pending.
     */
    void finish(long update, @Nullable Duration timeout) {
        long start = timeout == null ? 0 : System.nanoTime();
        try {
            for (int pair = 0; pair < sendersOfPair.length && update >= finished; pair++) {
                if (timeout == null) {
                    window.awaitSignal(signalOf(pair, update), countOf(pair, update), sendersOfPair[pair]);
                } else {
                    Duration left =
                            timeout.isPositive() ? timeout.minusNanos(System.nanoTime() - start) : Duration.ZERO;
                    window.awaitSignal(signalOf(pair, update), countOf(pair, update), left, sendersOfPair[pair]);
                }
            }
            if (update >= finished) {
                unpack(update);
            }
        } catch (RuntimeException | Error e) {
            // This rank's pieces have left. But the ranks behind it would not hear of a neighbour's departure.
            if (e instanceof RankLeftException || e instanceof Error) {
                CollectiveCalls.giveUp(window, "updateGhosts", e);
            }
            throw e;
        }
    }

    /** A caller that was interrupted could not tell whether its next call repeats this update or starts another. */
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
            for (Parcel parcel : incoming) {
                window.get(self, parcel.offsetIn(update), parcel.packed, local, parcel.spread);
            }
            window.flushLocal(self);
            finished = update + 1;
        }
    }

    private static int signalOf(int pair, long update) {
        return 2 * pair + (int) (update & 1);
    }

    private long countOf(int pair, long update) {
        return (update / 2 + 1) * sendersOfPair[pair].length;
    }

    private static Parcel parcel(
            ElementType type, Storage storage, Inboxes inboxes, int receiver, int sender, Function<Piece, Box> here) {
        Datatype spread = spread(storage, inboxes.piecesFrom(sender), here);
        Datatype packed = type.datatype.repeat(spread.byteSize() / type.bytes);
        return new Parcel(receiver, inboxes.offsetOf(sender), inboxes.inboxBytes(), packed, spread);
    }

    private static Datatype spread(Storage storage, List<Piece> pieces, Function<Piece, Box> here) {
        return storage.datatypeOf(pieces.stream().map(here).toList());
    }
}
