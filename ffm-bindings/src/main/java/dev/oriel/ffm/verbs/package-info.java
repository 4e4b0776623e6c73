/**
 * The part of libibverbs that reliable connections need, behind interfaces so that a simulated card can stand in.
 *
 * <p>A call that fails throws {@link dev.oriel.ffm.libc.Errno}. Callers serialise their calls on one card, except for
 * {@link dev.oriel.ffm.verbs.Card#await} and {@link dev.oriel.ffm.verbs.Card#wake}.
 */
@NullMarked
package dev.oriel.ffm.verbs;

import org.jspecify.annotations.NullMarked;
