/** Finds accesses that nothing orders. An origin describes each to its target once it is complete, and the target compares. */
@NullMarked
package dev.oriel.check.race;

import org.jspecify.annotations.NullMarked;
