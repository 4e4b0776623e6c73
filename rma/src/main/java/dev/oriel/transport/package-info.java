/**
 * What a transport must do: move bytes. Every rule of windows and messages lives above it.
 *
 * <p>The engine makes every call under its own lock, so a transport needs none. The exceptions are {@code await},
 * {@code wake}, and registering and deregistering memory, which may block. No other call blocks, and none allocates in
 * steady state: one that cannot go on refuses, and the engine tries again after a poll. The caller may be any thread,
 * even a virtual or an interrupted one. Ranks are those of the whole job.
 */
@NullMarked
package dev.oriel.transport;

import org.jspecify.annotations.NullMarked;
