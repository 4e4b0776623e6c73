package dev.oriel.verify;

import dev.oriel.Route;
import java.io.Serializable;

/**
 * The best latency (a put of 8 bytes and its flush) and bandwidth (a stream of large puts) from one rank to another.
 */
record Speed(int origin, int target, Route route, double latencyMicros, double gigabitsPerSecond)
        implements Serializable {}
