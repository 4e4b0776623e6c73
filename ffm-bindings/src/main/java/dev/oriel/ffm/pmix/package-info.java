/** The client calls of libpmix that starting a job needs. */
@NullMarked
package dev.oriel.ffm.pmix;

import org.jspecify.annotations.NullMarked;
