package dev.oriel.failure;

import dev.oriel.transport.LinkLoss;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** What is known about a rank whose link has failed or fallen silent, until there is a verdict or it is heard again. */
final class Inquiry {
    /** Where an inquiry stands. {@code Verdicts} works it out from the evidence at each review. */
    enum State {
        /** The suspect is silent, but not yet for the whole timeout. Witnesses listen to it too. */
        SUSPECTED,
        /** The link is given up. This rank waits a moment, to see whether others of its links fail too. */
        SETTLING,
        /** No witness has confirmed the loss, so this rank tells the suspect through them that it has lost the link. */
        COMPLAINING,
        /** The suspect lives and has complained too. This rank is the lower of the two, and decides which must stop. */
        DISPUTED,
        /** A witness cannot reach the suspect either, or this kernel says that it is suspended. It is dead. */
        CONFIRMED,
        /** No witness can be reached, so this rank must judge alone whether it is the one that is cut off. */
        UNWITNESSED
    }

    final int suspect;

    /** The witnesses that have been asked to listen, and those that have been given this rank's complaint. */
    final BitSet asked = new BitSet();

    final BitSet complainedTo = new BitSet();

    /** The witnesses through which the suspect has complained. */
    final BitSet relayers = new BitSet();

    /** Null while the rank is only silent. */
    @Nullable
    LinkLoss loss;

    String cause = "";

    /** How long ago the link was given up, or a negative number if it has not been. */
    long givenUpNanos = -1;

    boolean confirmed;

    /** How many ranks the suspect says that it cannot reach. It is 0 until the suspect complains. */
    int unreachedBySuspect;

    Inquiry(int suspect) {
        this.suspect = suspect;
    }

    boolean isGivenUp() {
        return givenUpNanos >= 0;
    }

    void giveUp(String why) {
        if (!isGivenUp()) {
            givenUpNanos = 0;
            cause = why;
        }
    }
}
