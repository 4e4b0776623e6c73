/**
 * What a transport must do: move bytes. Every rule of windows and messages lives above it.
 *
 * <p>The engine makes every call under its own lock, so a transport needs none; the exceptions are {@link
 * dev.oriel.transport.Transport#await}, {@link dev.oriel.transport.Transport#wake}, and registering and deregistering
 * memory, which may block. The caller may be any thread,
 * virtual or interrupted. No other call blocks, and none allocates in steady state: one that cannot go on
 * refuses, and the engine tries again after a poll. Ranks are those of the whole job.
 */
@NullMarked
package dev.oriel.transport;

import org.jspecify.annotations.NullMarked;
