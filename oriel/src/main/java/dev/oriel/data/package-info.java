/**
 * Distributed data, built on the public API alone: {@link dev.oriel.data.GlobalArray}, which any rank reads and writes
 * by its indices and which has ghosts and files; {@link dev.oriel.data.DistributedArray}, its view as a matrix; {@link
 * dev.oriel.data.ProcessGrid}; and {@link dev.oriel.data.Checkpoint}, which keeps data through deaths and between jobs.
 */
@NullMarked
package dev.oriel.data;

import org.jspecify.annotations.NullMarked;
