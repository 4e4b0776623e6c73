/**
 * What {@code --check} adds: decorators that watch a program's calls, and report races, changed buffers and deadlocks.
 * Without the setting, none of this is loaded. All ranks named here are numbered as in the job.
 */
@NullMarked
package dev.oriel.check;

import org.jspecify.annotations.NullMarked;
