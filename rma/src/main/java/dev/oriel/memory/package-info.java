/** Questions about memory: whose it is, and how much is left. */
@NullMarked
package dev.oriel.memory;

import org.jspecify.annotations.NullMarked;
