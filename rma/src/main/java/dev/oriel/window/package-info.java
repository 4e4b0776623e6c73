/**
 * Windows: operations and epochs at the origin, and serving them at the target.
 *
 * <p>Operations on mapped memory take no lock. Everything else runs under the engine's, which the methods that {@link
 * dev.oriel.window.RmaWindow} calls take themselves. A parameter {@code call} names what the user asked for, for
 * messages; a null datatype stands for contiguous bytes.
 */
@NullMarked
package dev.oriel.window;

import org.jspecify.annotations.NullMarked;
