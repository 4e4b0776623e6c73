package dev.oriel.progress;

/** Work that every poll takes a bounded step further, until it is done. It does not throw. */
public interface Task {
    int DONE = -1;
    int IDLE = 0;
    int WORKED = 1;

    /** Returns one of the constants. A task may be idle only while it waits for a transport or another thread. */
    int advance();
}
