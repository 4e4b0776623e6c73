package dev.oriel.window.path;

/** How far the earlier operations on a target must have come when a flush returns. */
public enum Flush {
    /** Their buffers are free. */
    LOCAL,
    /** Their buffers are free, and nothing that this rank sends to the target later can take effect before them. */
    ORDERED,
    /** They have taken effect. */
    REMOTE
}
