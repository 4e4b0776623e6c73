/**
 * Finds conflicting accesses that no synchronisation orders. An origin reports each access to its target once it is
 * complete, and the target compares it with the others.
 */
@NullMarked
package dev.oriel.check.race;

import org.jspecify.annotations.NullMarked;
