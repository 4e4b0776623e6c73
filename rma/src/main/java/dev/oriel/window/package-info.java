/**
 * The API's windows, which check the arguments and find the path or the epoch that a call belongs to.
 *
 * <p>In this package and those below it, a method needs the engine's lock unless it says otherwise or belongs to the
 * API. A parameter {@code call} names what the user asked for, for messages.
 */
@NullMarked
package dev.oriel.window;

import org.jspecify.annotations.NullMarked;
