/** Who is in the job and in each group: deaths, departures, revocation. A <i>member</i> is a number in a group. */
@NullMarked
package dev.oriel.group;

import org.jspecify.annotations.NullMarked;
