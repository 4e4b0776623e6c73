/** Checkpoints in memory and on disk. They reach an array through its public calls. */
@NullMarked
package dev.oriel.data.checkpoint;

import org.jspecify.annotations.NullMarked;
