package dev.oriel.conformance.failure.sweep;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;

/** Arrays of one axis, with a block of longs for each rank. An element's value depends on its index and the round. */
final class Line {
    private Line() {}

    /** Collective. */
    static GlobalArray create(Stage s, Communicator members, int ghosts) {
        return s.keep(describe(s, ghosts).create(members));
    }

    static GlobalArray.Builder describe(Stage s, int ghosts) {
        return GlobalArray.of(JAVA_LONG, (long) s.size * s.count).ghosts(ghosts).periodic(0);
    }

    static Ramp values(Stage s, long round) {
        return s.valuesOf(s.size, round);
    }

    /** Returns the trial's one array, with this round's values. A strike closes it if it is at stake. */
    static GlobalArray of(Stage s, boolean isAtStake) {
        GlobalArray array = s.once("array", () -> {
            GlobalArray made = create(s, s.team, s.count / 2);
            return isAtStake ? s.stake(made) : made;
        });
        array.sync();
        fill(array, values(s, s.round()));
        array.sync();
        return array;
    }

    static void fill(GlobalArray array, Ramp values) {
        values.from(ownBox(array).start(0)).fill(ownElements(array));
    }

    static void assertHolds(GlobalArray array, Ramp values) {
        values.from(ownBox(array).start(0)).assertIn(ownElements(array));
    }

    static void assertGhosts(GlobalArray array, Ramp values) {
        long width = array.ghostWidth();
        long length = array.shape()[0];
        Box box = ownBox(array);
        MemorySegment local = array.local();
        values.from(Math.floorMod(box.start(0) - width, length)).assertIn(local.asSlice(0, width * Long.BYTES));
        values.from(box.end(0) % length).assertIn(local.asSlice((width + box.size(0)) * Long.BYTES));
    }

    private static Box ownBox(GlobalArray array) {
        return array.boxOf(array.grid().members().rank());
    }

    private static MemorySegment ownElements(GlobalArray array) {
        return array.local()
                .asSlice((long) array.ghostWidth() * Long.BYTES, ownBox(array).size(0) * Long.BYTES);
    }
}
