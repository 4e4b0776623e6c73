/** Shared memory, other processes and this one's limits, through Linux's {@code /proc} and system calls. */
@NullMarked
package dev.oriel.ffm.linux;

import org.jspecify.annotations.NullMarked;
