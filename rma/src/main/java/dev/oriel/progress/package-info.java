/**
 * Who polls and who waits. The engine is a monitor: unless its Javadoc says otherwise, a method here or in a layer
 * above needs {@link dev.oriel.progress.Engine#lock}, and only a wait, {@code unlocked} and {@code letOthersIn} release
 * it. Handlers and tasks run under the lock on whichever thread polls, so they never wait or run a user's code.
 */
@NullMarked
package dev.oriel.progress;

import org.jspecify.annotations.NullMarked;
