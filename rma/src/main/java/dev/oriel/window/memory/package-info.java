/** A window's memory, and the words and locks in it that ranks share. */
@NullMarked
package dev.oriel.window.memory;

import org.jspecify.annotations.NullMarked;
