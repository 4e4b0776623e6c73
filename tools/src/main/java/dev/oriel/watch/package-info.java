/**
 * Wrappers of the API's interfaces, which describe each call of a program to a {@link dev.oriel.watch.Watcher}. The
 * checker and the profiler share them. Without either, nothing is wrapped.
 */
@NullMarked
package dev.oriel.watch;

import org.jspecify.annotations.NullMarked;
