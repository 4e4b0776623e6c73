package dev.oriel.ffm.verbs;

/** An asynchronous event. Its subject is the number of a queue pair or of a port, as its kind says, or else 0. */
public record NicEvent(Kind kind, int subject, String description) {
    public enum Kind {
        /** The device, or a queue that all queue pairs share, has failed. */
        NIC_FAILED,
        QUEUE_PAIR_FAILED,
        /** A queue pair in the error state takes nothing more from the shared receive queue. */
        QUEUE_PAIR_DRAINED,
        PORT_DOWN,
        PORT_UP,
        /** A port's LID, or its table of GIDs or P_Keys, has changed. */
        PORT_CHANGED,
        OTHER
    }
}
