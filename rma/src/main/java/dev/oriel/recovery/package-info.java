/** What a checkpoint must know of the recovery loop. */
@NullMarked
package dev.oriel.recovery;

import org.jspecify.annotations.NullMarked;
