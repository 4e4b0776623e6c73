/** The program behind {@code oriel bench}, written on the public API. */
@NullMarked
package dev.oriel.bench;

import org.jspecify.annotations.NullMarked;
