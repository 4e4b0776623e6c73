/** The state of each group: its deaths, departures and revocation. A <i>member</i> is a number in a group. */
@NullMarked
package dev.oriel.group;

import org.jspecify.annotations.NullMarked;
