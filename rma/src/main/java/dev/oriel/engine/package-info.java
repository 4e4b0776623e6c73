/**
 * One rank's progress engine: records batched into fragments, the one wait loop, and who is dead or has left.
 *
 * <p>The engine is a monitor. Unless its Javadoc says otherwise, a method here needs {@link
 * dev.oriel.engine.Engine#lock}, and only a wait, {@code unlocked} and {@code letOthersIn} let go of it.
 * Handlers and tasks run under the
 * lock on whichever thread polls, so they never wait and never run a user's code. A <i>rank</i> is a number in the whole
 * job; a <i>member</i> is a number in a context's group.
 */
@NullMarked
package dev.oriel.engine;

import org.jspecify.annotations.NullMarked;
