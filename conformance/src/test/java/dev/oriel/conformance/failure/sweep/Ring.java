package dev.oriel.conformance.failure.sweep;

import dev.oriel.DynamicWindow;
import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;

/**
 * A window of the trial's kind, in which each rank accesses the next. A part has two blocks, which hold their owner's
 * values at the start of each round: one to be read, and one to be written.
 */
final class Ring {
    final Window window;

    /** The next rank, and the offsets of its blocks. */
    final int target;

    final long toRead;
    final long toWrite;

    private final Stage stage;
    private final MemorySegment local;

    /** Collective. */
    Ring(Stage stage) {
        this.stage = stage;
        target = stage.next;
        long base = 0;
        if (stage.trial.windowKind == WindowKind.ALLOCATED) {
            window = stage.keep(stage.team.allocate(2 * stage.bytes));
            local = window.local();
        } else {
            local = stage.trial.losesWindow ? stage.result(2) : stage.safe(2);
            if (stage.trial.windowKind == WindowKind.EXPOSED) {
                window = stage.keep(stage.team.expose(local));
            } else {
                DynamicWindow dynamic = stage.keep(stage.team.dynamic());
                long[] bases = new long[stage.size];
                bases[stage.rank] = dynamic.attach(local);
                stage.team.allReduce(bases, Op.SUM);
                base = bases[target];
                window = dynamic;
                stage.promise(IndexOutOfBoundsException.class);
            }
        }
        toRead = base;
        toWrite = base + stage.bytes;
    }

    /** Returns the trial's one ring, ready for this round. */
    static Ring of(Stage stage) {
        return stage.once("ring", () -> new Ring(stage)).reset(stage.valuesOf(stage.rank));
    }

    /** Fills the block to be read with this rank's values, and the other with the given ones. */
    Ring reset(Ramp toBeWritten) {
        if (local.scope().isAlive()) {
            stage.valuesOf(stage.rank).fill(stage.block(local, 0));
            toBeWritten.fill(stage.block(local, 1));
        }
        return this;
    }

    /** An allocated part outlives its owner's leaving, but gets no new values then. */
    boolean targetIsCurrent() {
        return !stage.hasLeft(target) || stage.trial.windowKind != WindowKind.ALLOCATED;
    }

    void assertRead(Ramp expected, MemorySegment result) {
        if (targetIsCurrent()) {
            expected.assertIn(result);
        }
    }

    MemorySegment written() {
        return stage.block(local, 1);
    }

    /** Checks this rank's part after the call, if the previous rank was told that its write had succeeded. */
    void assertWritten(Ramp expected) {
        if (stage.returnedOn(stage.previous)) {
            expected.assertIn(written());
        }
    }
}
