/**
 * Distributed data, built on windows and collectives. Any rank reads and writes a {@link dev.oriel.data.GlobalArray} by
 * its global indices. A {@link dev.oriel.data.ProcessGrid} is a Cartesian topology of ranks. A {@link
 * dev.oriel.data.Checkpoint} keeps data when ranks die, and from one job to the next.
 */
@NullMarked
package dev.oriel.data;

import org.jspecify.annotations.NullMarked;
