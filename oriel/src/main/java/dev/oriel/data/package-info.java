/**
 * Distributed data, built on the public API alone: {@link dev.oriel.data.DistributedArray}, a matrix that any rank reads
 * and writes by its indices, and {@link dev.oriel.data.Checkpoint}, which keeps a window's contents through deaths.
 */
@NullMarked
package dev.oriel.data;

import org.jspecify.annotations.NullMarked;
