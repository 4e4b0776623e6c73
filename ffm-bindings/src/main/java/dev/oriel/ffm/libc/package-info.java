/** The few libc calls that the JDK does not offer, for 64-bit Linux. */
@NullMarked
package dev.oriel.ffm.libc;

import org.jspecify.annotations.NullMarked;
