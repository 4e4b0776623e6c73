package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.data.BlockGrid.Piece;
import dev.oriel.data.common.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Where one rank receives its ghosts. Its window holds its box with the ghosts, then one inbox for the even updates and
 * one for the odd. An inbox holds each neighbour's pieces, packed, in the order of their ranks. Any rank can work out
 * any other's, so setting up takes no messages.
 */
final class Inboxes {
    private static final long ALIGNMENT_BYTES = 64;

    private final ElementType type;
    private final long firstOffset;
    private final long inboxBytes;
    private final SortedMap<Integer, List<Piece>> piecesByNeighbour = new TreeMap<>();

    Inboxes(ElementType type, BlockGrid blocks, int rank) {
        this.type = type;
        firstOffset = aligned(blocks.withGhosts(rank).elements() * type.bytes);
        inboxBytes = aligned(blocks.filledGhostsOf(rank) * type.bytes);
        if (blocks.ghosts() == 0) {
            return;
        }
        Box own = blocks.blockOf(rank);
        for (Piece piece : blocks.cut(blocks.withGhosts(rank))) {
            if (!piece.image().equals(own)) {
                piecesByNeighbour
                        .computeIfAbsent(piece.owner(), _ -> new ArrayList<>())
                        .add(piece);
            }
        }
        // A rank that owns nothing sends nothing, but those that fill its ghosts must still wait for it.
        for (int reader : blocks.readersOf(rank)) {
            if (reader != rank) {
                piecesByNeighbour.putIfAbsent(reader, List.of());
            }
        }
    }

    static long windowBytes(ElementType type, BlockGrid blocks, int rank) {
        long stored = blocks.withGhosts(rank).elements() * type.bytes;
        return blocks.ghosts() == 0 ? stored : aligned(stored) + 2 * aligned(blocks.filledGhostsOf(rank) * type.bytes);
    }

    /** In order. Each of them has this rank as a neighbour too. */
    List<Integer> neighbours() {
        return List.copyOf(piecesByNeighbour.keySet());
    }

    List<Piece> piecesFrom(int neighbour) {
        return requireNonNull(piecesByNeighbour.get(neighbour));
    }

    /** Where a neighbour's pieces go in the first inbox. */
    long offsetOf(int neighbour) {
        return firstOffset
                + piecesByNeighbour.headMap(neighbour).values().stream()
                        .flatMap(List::stream)
                        .mapToLong(piece -> piece.box().elements() * type.bytes)
                        .sum();
    }

    long inboxBytes() {
        return inboxBytes;
    }

    private static long aligned(long bytes) {
        return (bytes + ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES;
    }
}
