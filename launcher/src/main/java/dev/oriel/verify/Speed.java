package dev.oriel.verify;

import dev.oriel.Route;
import java.io.Serializable;

/** The best that one rank saw towards another: a put of 8 bytes with its flush, and a stream of large puts. */
record Speed(int origin, int target, Route route, double latencyMicros, double gigabitsPerSecond)
        implements Serializable {}
