/** The paths to members on this host, whose control block this rank writes to itself. */
@NullMarked
package dev.oriel.window.path.mapped;

import org.jspecify.annotations.NullMarked;
