/** The ranks of {@code oriel verify}, which qualifies a cluster. */
@NullMarked
package dev.oriel.verify;

import org.jspecify.annotations.NullMarked;
