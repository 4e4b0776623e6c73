package dev.oriel.data;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;

/**
 * The contents of a window at one step of a computation, kept in the memory of several ranks so that they survive some
 * deaths. A checkpoint outlives the window and the communicator that it was saved from.
 *
 * <p>After a death, revoke and {@linkplain Communicator#shrink shrink} the communicator, create a new window on the
 * survivors, and {@link #restore} into it:
 *
 * {@snippet :
 * window.fence();
 * long step = checkpoint.restore(survivors, (oldRank, data) -> window.put(newOwnerOf(oldRank), offsetOf(oldRank), data));
 * window.fence();
 * }
 *
 * <p>A rank holds its own part and about {@code copies} others, off the heap, and twice that during a save.
 */
public interface Checkpoint extends AutoCloseable {
    /** Takes the saved parts that fall to one survivor. */
    @FunctionalInterface
    interface Restorer {
        /**
         * Takes one part.
         *
         * @param oldRank the part's owner, as numbered in the communicator of the save
         * @param data read-only, and alive until the next save commits or the checkpoint is closed
         */
        void accept(int oldRank, MemorySegment data);
    }

    /**
     * Creates a checkpoint that holds nothing yet. Every member calls this, with the same number of copies.
     *
     * @param copies how many ranks hold each part besides its owner, which is how many deaths it is certain to survive.
     *     They are on other hosts if there are any. With too few ranks, every rank holds every part.
     * @throws IllegalArgumentException if the number is negative
     */
    static Checkpoint create(Communicator communicator, int copies) {
        return new ReplicatedCheckpoint(communicator, copies);
    }

    /**
     * Saves every member's {@link Window#local()}, which no one may change meanwhile. Collective, over the communicator
     * of the last {@link #restore} or else that of {@link #create}.
     *
     * <p>It commits and returns on every survivor, or throws on every survivor and leaves the previous save whole.
     *
     * @param step any number that says how far the computation has come
     * @throws IllegalArgumentException if the members differ in their step or their number of copies, or the window is
     *     dynamic
     * @throws IllegalStateException if the checkpoint or the window is closed
     * @throws RankFailedException if a member has died
     * @throws RevokedException if the communicator is revoked
     * @throws OutOfResourcesException if any member lacks the memory
     */
    void save(long step, Window window);

    /**
     * Hands each part of the last save to exactly one survivor: its owner if that is alive, or else a rank that holds a
     * copy. Every survivor calls this, and later saves run on their communicator. The save stays, so a restore that
     * another death cuts short can be repeated. Until the next save, the copies that died are not replaced.
     *
     * @param restorer runs on the calling thread, once for each part that falls to this rank, in the order of old ranks
     * @return the step that was saved
     * @throws OrielException on every survivor, before any restorer runs, if all copies of a part are gone
     * @throws IllegalStateException if no save has committed, or the checkpoint is closed
     */
    long restore(Communicator survivors, Restorer restorer);

    /** Frees this rank's copies, without waiting for any other rank. A second call does nothing. */
    @Override
    void close();
}
