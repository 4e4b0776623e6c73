package dev.oriel.data;

import dev.oriel.Datatype;
import dev.oriel.Op;
import dev.oriel.Request;
import dev.oriel.Window;
import dev.oriel.data.Decomposition.Piece;
import dev.oriel.data.common.ElementType;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves parts of an array as one operation for each owner, and starts all before it waits for any. The buffer may be
 * reused afterwards, even if an owner has died.
 */
final class Transfers {
    /** The arguments of the window operation for one owner. */
    record Operation(int owner, long offset, Datatype targetType, MemorySegment buffer, Datatype bufferType) {}

    private final Window window;
    private final ElementType type;
    private final Decomposition blocks;
    private final int self;

    Transfers(Window window, ElementType type, Decomposition blocks, int self) {
        this.window = window;
        this.type = type;
        this.blocks = blocks;
        this.self = self;
    }

    void get(Box box, MemorySegment destination, StridedLayout layout) {
        get(operationsFor(box, destination, layout));
    }

    void get(List<Operation> operations) {
        transfer(operations, o -> window.get(o.owner, o.offset, o.targetType, o.buffer, o.bufferType));
    }

    Request getAsync(Box box, MemorySegment destination, StridedLayout layout) {
        List<Request> requests = new ArrayList<>();
        startAll(
                operationsFor(box, destination, layout),
                o -> requests.add(window.getAsync(o.owner, o.offset, o.targetType, o.buffer, o.bufferType)));
        return new CompositeRequest(requests, box.elements() * type.bytes);
    }

    void put(Box box, MemorySegment source, StridedLayout layout) {
        transfer(
                operationsFor(box, source, layout),
                o -> window.put(o.owner, o.offset, o.targetType, o.buffer, o.bufferType));
    }

    void accumulate(Box box, MemorySegment source, StridedLayout layout, Op op) {
        accumulate(operationsFor(box, source, layout), op);
    }

    void accumulate(List<Operation> operations, Op op) {
        transfer(operations, o -> window.accumulate(o.owner, o.offset, o.targetType, o.buffer, o.bufferType, op));
    }

    private List<Operation> operationsFor(Box box, MemorySegment buffer, StridedLayout layout) {
        List<Operation> operations = new ArrayList<>();
        for (Piece piece : blocks.cut(box)) {
            Box part = piece.box();
            StridedLayout owned = StridedLayout.dense(type, blocks.withGhosts(piece.owner()));
            operations.add(new Operation(
                    piece.owner(),
                    owned.byteOffsetOf(part),
                    owned.datatypeOf(part),
                    buffer.asSlice(layout.byteOffsetOf(part)),
                    layout.datatypeOf(part)));
        }
        // Each rank starts at a different owner. Otherwise all would access the same one at once when an array is
        // redistributed.
        Collections.rotate(operations, -self - 1);
        return operations;
    }

    private void transfer(List<Operation> operations, Consumer<Operation> start) {
        startAll(operations, start);
        finishAll(operations, null);
    }

    /** If one fails, waits for those before it, so that nothing touches the buffer afterwards. */
    private void startAll(List<Operation> operations, Consumer<Operation> start) {
        for (int i = 0; i < operations.size(); i++) {
            try {
                start.accept(operations.get(i));
            } catch (RuntimeException e) {
                finishAll(operations.subList(0, i), e);
            }
        }
    }

    /** Waits for all operations, and then throws the given failure, or else the first that it met. */
    private void finishAll(List<Operation> operations, @Nullable RuntimeException failure) {
        for (Operation operation : operations) {
            try {
                window.flushLocal(operation.owner);
            } catch (RuntimeException e) {
                failure = Objects.requireNonNullElse(failure, e);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
