package dev.oriel.window.path;

/** How a program will learn that an operation is complete. */
public enum Completion {
    /** By a flush, or by the end of the epoch. */
    FLUSH,
    /** By a request of its own. */
    REQUEST,
    /** By a signal that follows the operation at once. */
    SIGNAL
}
