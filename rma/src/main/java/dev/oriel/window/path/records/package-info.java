/** The path on which the target applies every operation. The others fall back on it. */
@NullMarked
package dev.oriel.window.path.records;

import org.jspecify.annotations.NullMarked;
