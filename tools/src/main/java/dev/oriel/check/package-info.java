/**
 * The checker behind {@code --check}: a watcher that reports races, misused buffers and messages, and deadlocks. It is
 * loaded only if that setting is on. Here a rank is a process's number in the job, and a member its number in a
 * communicator.
 */
@NullMarked
package dev.oriel.check;

import org.jspecify.annotations.NullMarked;
