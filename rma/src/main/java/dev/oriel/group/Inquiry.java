package dev.oriel.group;

import dev.oriel.transport.LinkLoss;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** What is known about a rank whose link has failed or fallen silent, until there is a verdict or it is heard again. */
final class Inquiry {
    final int suspect;
    /** The witnesses that have been asked to look, and those that have been given this rank's complaint. */
    final BitSet asked = new BitSet();

    final BitSet complainedTo = new BitSet();
    /** The witnesses through which the suspect has complained. */
    final BitSet relayers = new BitSet();

    /** Null while the rank is only silent. */
    @Nullable
    LinkLoss loss;

    String cause = "";
    /** For how long this rank has done without the link, or a negative number if it has not given it up. */
    long givenUpNanos = -1;
    /** Whether an impartial witness does not reach the suspect either, or this kernel says that it is stopped. */
    boolean confirmed;
    /** From the suspect's own complaint, how many ranks it cannot reach; 0 until that comes. */
    int suspectsUnreached;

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
