/** The program behind {@code oriel bench}. It measures through the public API. */
@NullMarked
package dev.oriel.bench;

import org.jspecify.annotations.NullMarked;
