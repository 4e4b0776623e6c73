/** The path on which this rank's card reaches the target's memory, without the target's CPU. */
@NullMarked
package dev.oriel.window.path.rdma;

import org.jspecify.annotations.NullMarked;
