/** The {@code oriel} command. */
@NullMarked
package dev.oriel.launcher;

import org.jspecify.annotations.NullMarked;
