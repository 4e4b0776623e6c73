/** Serves the records that other ranks send to this rank's part of a window. No method waits. */
@NullMarked
package dev.oriel.window.server;

import org.jspecify.annotations.NullMarked;
