package dev.oriel.wire;

import dev.oriel.Route;

/** What a rank tells the tools, which pass it on to Flight Recorder. A negative rank means none in particular. */
public interface Events {
    Events NONE = new Events() {};

    default void onConnection(int rank, Route route) {}

    /** Called at the end of each wait that has slept, and once for a wait that is not over after a minute. */
    default void onLongWait(int rank, String awaited, long nanos, boolean isOver) {}

    default void onDeath(int rank, String cause) {}
}
