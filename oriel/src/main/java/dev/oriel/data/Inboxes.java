package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.data.BlockGrid.Piece;
import dev.oriel.data.common.ElementType;
import java.util.ArrayList;
import java.util.Collection;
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
    private final long storedBytes;
    private final long inboxBytes;
    private final SortedMap<Integer, List<Piece>> piecesByNeighbour = new TreeMap<>();
    private final List<Piece> ownPieces = new ArrayList<>();

    Inboxes(ElementType type, BlockGrid blocks, int rank) {
        this.type = type;
        storedBytes = blocks.withGhosts(rank).elements() * type.bytes;
        if (blocks.ghosts() > 0) {
            sortPieces(blocks, rank);
        }
        inboxBytes = aligned(bytesOf(piecesByNeighbour.values()));
    }

    long windowBytes() {
        return piecesByNeighbour.isEmpty() ? storedBytes : aligned(storedBytes) + 2 * inboxBytes;
    }

    /** In order. Each of them has this rank as a neighbour too. */
    List<Integer> neighbours() {
        return List.copyOf(piecesByNeighbour.keySet());
    }

    List<Piece> piecesFrom(int neighbour) {
        return requireNonNull(piecesByNeighbour.get(neighbour));
    }

    /** The pieces that wrap around a periodic edge to this rank's own box, and need no inbox. */
    List<Piece> ownPieces() {
        return ownPieces;
    }

    /** Where a neighbour's pieces go in the first inbox. */
    long offsetOf(int neighbour) {
        return aligned(storedBytes)
                + bytesOf(piecesByNeighbour.headMap(neighbour).values());
    }

    long inboxBytes() {
        return inboxBytes;
    }

    private void sortPieces(BlockGrid blocks, int rank) {
        Box own = blocks.blockOf(rank);
        for (Piece piece : blocks.cut(blocks.withGhosts(rank))) {
            if (piece.owner() != rank) {
                piecesByNeighbour
                        .computeIfAbsent(piece.owner(), _ -> new ArrayList<>())
                        .add(piece);
            } else if (!piece.image().equals(own)) {
                ownPieces.add(piece);
            }
        }
        // A rank that owns nothing sends nothing, but those that fill its ghosts must still wait for it.
        for (int reader : blocks.readersOf(rank)) {
            if (reader != rank) {
                piecesByNeighbour.putIfAbsent(reader, List.of());
            }
        }
    }

    private long bytesOf(Collection<List<Piece>> pieces) {
        return pieces.stream()
                .flatMap(List::stream)
                .mapToLong(piece -> piece.box().elements() * type.bytes)
                .sum();
    }

    private static long aligned(long bytes) {
        return (bytes + ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES;
    }
}
