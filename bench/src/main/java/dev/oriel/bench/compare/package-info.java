/** The program behind {@code scripts/compare}: Oriel and the installed MPI libraries, side by side. */
@NullMarked
package dev.oriel.bench.compare;

import org.jspecify.annotations.NullMarked;
