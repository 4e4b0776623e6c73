/**
 * What goes on the wire: one ordered channel to each rank, whose records are batched into fragments, and a codec for
 * each record that has fields. Everything here needs the engine's lock. A <i>rank</i> is a number in the whole job.
 */
@NullMarked
package dev.oriel.wire;

import org.jspecify.annotations.NullMarked;
