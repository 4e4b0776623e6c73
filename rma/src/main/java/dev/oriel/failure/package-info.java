/**
 * How a rank comes to be dead, from the first evidence to the exception that a program catches. {@code
 * docs/architecture.md} has the table of an inquiry's states.
 *
 * <ol>
 *   <li>A killed process loses its links. The transport tells {@code group.Dispatcher}, which calls {@code
 *       Verdicts.onLinkLost}. A silent host is found by {@code Heartbeats}, which calls {@code Verdicts.onSilence}.
 *   <li>Unless the kernel has proved the death, {@code Verdicts} opens an {@code Inquiry}, asks {@code Witnesses}, and
 *       decides which rank is at fault. An {@code Error} inside a call needs no verdict: {@code progress.Section}
 *       records it, and the next thread to take the engine's lock calls {@code Membership.stopAfter}.
 *   <li>{@code Membership} records the death and spreads the notice. If the dead rank is this one, it first stops it.
 *       {@code LossReporter} tells the user and the launcher, and asks for the process to be ended if it still runs.
 *   <li>Each window and communicator is told by {@code group.Context.onDeath}, and all waiting threads are woken. Calls
 *       and waits test {@code Context.requireAlive} or a similar check, which now throws {@code RankFailedException}.
 * </ol>
 */
@NullMarked
package dev.oriel.failure;

import org.jspecify.annotations.NullMarked;
