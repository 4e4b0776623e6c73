/** How a process learns its rank and the others' addresses from the launcher that started it. */
@NullMarked
package dev.oriel.bootstrap;

import org.jspecify.annotations.NullMarked;
