package dev.oriel.ffm.verbs;

/** An asynchronous event. Its subject is the number of a queue pair or of a port, as its kind says, or else 0. */
public record CardEvent(Kind kind, int subject, String description) {
    public enum Kind {
        /** The device, or a queue that all queue pairs share, has failed. */
        CARD_FAILED,
        QUEUE_PAIR_FAILED,
        /** A queue pair in the error state takes nothing more from the shared receive queue. */
        QUEUE_PAIR_DRAINED,
        PORT_DOWN,
        PORT_UP,
        /** Its LID, or its table of GIDs or P_Keys. */
        PORT_CHANGED,
        OTHER
    }
}
