/** Collectives and agreement. The callers of everything here hold the engine's lock. */
@NullMarked
package dev.oriel.collective;

import org.jspecify.annotations.NullMarked;
