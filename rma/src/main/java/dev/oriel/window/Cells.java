package dev.oriel.window;

import dev.oriel.group.Context;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Buffers for single values on their way to or from one target. One whose call threw is not reused: it may be busy. */
final class Cells {
    record Cell(MemorySegment memory, Faults faults) {}

    private final Outstanding outstanding;
    private final List<Cell> idle = new ArrayList<>(1);

    Cells(Outstanding outstanding) {
        this.outstanding = outstanding;
    }

    Cell take() {
        if (!idle.isEmpty()) {
            return idle.removeLast();
        }
        Context context = outstanding.context;
        return new Cell(Arena.ofAuto().allocate(Long.BYTES, Long.BYTES), new Faults(context, outstanding.target, null));
    }

    void give(Cell cell) {
        idle.add(cell);
    }

    /** Waits for the value that an operation has been told to leave in a cell, and takes the cell back. */
    long awaitValue(Cell cell, int bytes, String call) {
        outstanding.awaitBuffers(call);
        cell.faults().throwFirst();
        long value = Words.load(cell.memory(), 0, bytes);
        give(cell);
        return value;
    }
}
