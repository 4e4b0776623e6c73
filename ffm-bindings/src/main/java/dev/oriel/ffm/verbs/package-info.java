/**
 * The part of libibverbs that reliable connections need, behind interfaces so that a simulated NIC can stand in.
 *
 * <p>A call that fails throws {@link dev.oriel.ffm.libc.Errno}. Callers serialise their calls on one NIC, except for
 * {@link dev.oriel.ffm.verbs.Nic#await} and {@link dev.oriel.ffm.verbs.Nic#wake}.
 */
@NullMarked
package dev.oriel.ffm.verbs;

import org.jspecify.annotations.NullMarked;
