/** Connects the checker and the profiler to a rank, and keeps the status page that {@code oriel top} reads. */
@NullMarked
package dev.oriel.tools;

import org.jspecify.annotations.NullMarked;
