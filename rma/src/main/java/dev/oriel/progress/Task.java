package dev.oriel.progress;

/** Background work. Every poll advances it by a bounded step, until it is done. It does not throw. */
public interface Task {
    int DONE = -1;
    int IDLE = 0;
    int WORKED = 1;

    /** Returns one of the constants. A task may be idle only while it waits for a transport or another thread. */
    int advance();
}
