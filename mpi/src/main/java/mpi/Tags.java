package mpi;

import dev.oriel.Communicator;

/** Programs for MPJ Express may use small negative tags. Oriel has none, so they travel as the tags just above the limit. */
final class Tags {
    /** Any limit would do. With this one, no tag that a program is likely to choose lies just above it. */
    static final int LIMIT = 0x7A5A_FFFF;

    private static final int NEGATIVE_TAGS = 1 << 15;
    private static final int SHIFT = LIMIT + 1 + NEGATIVE_TAGS;

    private Tags() {}

    static int ofSend(int tag) {
        if (tag < -NEGATIVE_TAGS || standsForNegative(tag)) {
            throw Errors.of(MPI.ERR_TAG, "the tag is " + tag + ". Give one from 0 to " + LIMIT);
        }
        return tag < 0 ? tag + SHIFT : tag;
    }

    static int ofReceive(int tag) {
        return tag == MPI.ANY_TAG ? Communicator.ANY_TAG : ofSend(tag);
    }

    /** Returns the program's tag for one of Oriel's. */
    static int ofStatus(int tag) {
        return tag == Communicator.ANY_TAG ? MPI.ANY_TAG : standsForNegative(tag) ? tag - SHIFT : tag;
    }

    private static boolean standsForNegative(int tag) {
        return tag > LIMIT && tag < SHIFT;
    }
}
