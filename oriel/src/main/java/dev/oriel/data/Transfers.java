package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.data.BlockGrid.Piece;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves parts of an array as one operation for each owner, and starts all before it waits for any. The buffer is free
 * afterwards, even if an owner has died.
 */
final class Transfers {
    /** One owner's share of a transfer, in the terms of a window. */
    record Share(int owner, long offset, Datatype targetType, MemorySegment buffer, Datatype bufferType) {}

    private final Window window;
    private final ElementType type;
    private final BlockGrid blocks;
    private final int self;

    Transfers(Window window, ElementType type, BlockGrid blocks, int self) {
        this.window = window;
        this.type = type;
        this.blocks = blocks;
        this.self = self;
    }

    void get(Box box, MemorySegment destination, Storage storage) {
        get(sharesOf(box, destination, storage));
    }

    void get(List<Share> shares) {
        transfer(shares, s -> window.get(s.owner, s.offset, s.targetType, s.buffer, s.bufferType));
    }

    Request getAsync(Box box, MemorySegment destination, Storage storage) {
        List<Request> requests = new ArrayList<>();
        startAll(
                sharesOf(box, destination, storage),
                s -> requests.add(window.getAsync(s.owner, s.offset, s.targetType, s.buffer, s.bufferType)));
        return new JointRequest(requests, box.elements() * type.bytes);
    }

    void put(Box box, MemorySegment source, Storage storage) {
        transfer(
                sharesOf(box, source, storage),
                s -> window.put(s.owner, s.offset, s.targetType, s.buffer, s.bufferType));
    }

    void accumulate(Box box, MemorySegment source, Storage storage, Op op) {
        accumulate(sharesOf(box, source, storage), op);
    }

    void accumulate(List<Share> shares, Op op) {
        transfer(shares, s -> window.accumulate(s.owner, s.offset, s.targetType, s.buffer, s.bufferType, op));
    }

    private List<Share> sharesOf(Box box, MemorySegment buffer, Storage storage) {
        List<Share> shares = new ArrayList<>();
        for (Piece piece : blocks.cut(box)) {
            Box part = piece.box();
            Storage owned = Storage.dense(type, blocks.withGhosts(piece.owner()));
            shares.add(new Share(
                    piece.owner(),
                    owned.byteOffsetOf(part),
                    owned.datatypeOf(part),
                    buffer.asSlice(storage.byteOffsetOf(part)),
                    storage.datatypeOf(part)));
        }
        // In a redistribution, all ranks would otherwise turn to the same owner at once.
        Collections.rotate(shares, -self - 1);
        return shares;
    }

    private void transfer(List<Share> shares, Consumer<Share> start) {
        startAll(shares, start);
        finishAll(shares, null);
    }

    /** If one fails, waits for those before it, so that nothing touches the buffer afterwards. */
    private void startAll(List<Share> shares, Consumer<Share> start) {
        for (int i = 0; i < shares.size(); i++) {
            try {
                start.accept(shares.get(i));
            } catch (RuntimeException e) {
                finishAll(shares.subList(0, i), e);
            }
        }
    }

    /** Throws the first failure, which may be given, once all have been waited for. */
    private void finishAll(List<Share> shares, @Nullable RuntimeException failure) {
        for (Share share : shares) {
            try {
                window.flushLocal(share.owner);
            } catch (RuntimeException e) {
                failure = Objects.requireNonNullElse(failure, e);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
