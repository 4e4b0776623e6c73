/** What {@code --check} adds: a watcher that reports races, misused buffers and messages, and deadlocks. Without the setting, none of this is loaded. Ranks are numbered as in the job, and members as in a communicator. */
@NullMarked
package dev.oriel.check;

import org.jspecify.annotations.NullMarked;
