package dev.oriel.data;

import static java.util.Objects.requireNonNull;

import dev.oriel.data.Decomposition.Piece;
import dev.oriel.data.common.ElementType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The layout of the two buffers in which one rank receives its ghosts. Its part of the window holds its box with the
 * ghosts, then a buffer for the even updates, then one for the odd. A buffer holds each neighbour's pieces, packed, in
 * rank order. Any rank can compute any other's layout, so setting up takes no messages.
 */
final class GhostBuffers {
    private static final long ALIGNMENT_BYTES = 64;

    private final ElementType type;
    private final long storedBytes;
    private final long bufferBytes;
    private final SortedMap<Integer, List<Piece>> piecesByNeighbour = new TreeMap<>();
    private final List<Piece> ownPieces = new ArrayList<>();

    GhostBuffers(ElementType type, Decomposition blocks, int rank) {
        this.type = type;
        storedBytes = blocks.withGhosts(rank).elements() * type.bytes;
        if (blocks.ghosts() > 0) {
            sortPieces(blocks, rank);
        }
        bufferBytes = aligned(bytesOf(piecesByNeighbour.values()));
    }

    long windowBytes() {
        return piecesByNeighbour.isEmpty() ? storedBytes : aligned(storedBytes) + 2 * bufferBytes;
    }

    /** The neighbours in rank order. Each of them has this rank as a neighbour too. */
    List<Integer> neighbours() {
        return List.copyOf(piecesByNeighbour.keySet());
    }

    List<Piece> piecesFrom(int neighbour) {
        return requireNonNull(piecesByNeighbour.get(neighbour));
    }

    /** The pieces that wrap around a periodic edge to this rank's own box, and need no buffer. */
    List<Piece> ownPieces() {
        return ownPieces;
    }

    /** Where a neighbour's pieces go in the first buffer. */
    long offsetOf(int neighbour) {
        return aligned(storedBytes)
                + bytesOf(piecesByNeighbour.headMap(neighbour).values());
    }

    long bufferBytes() {
        return bufferBytes;
    }

    private void sortPieces(Decomposition blocks, int rank) {
        Box own = blocks.blockOf(rank);
        for (Piece piece : blocks.cut(blocks.withGhosts(rank))) {
            if (piece.owner() != rank) {
                piecesByNeighbour
                        .computeIfAbsent(piece.owner(), _ -> new ArrayList<>())
                        .add(piece);
            } else if (!piece.unwrapped().equals(own)) {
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
