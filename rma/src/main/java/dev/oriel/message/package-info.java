/**
 * Tagged messages. A small one travels at once, against credit; any other is offered, and moves once it is accepted.
 * Everything here runs under the engine's lock, unless it says that it takes it.
 */
@NullMarked
package dev.oriel.message;

import org.jspecify.annotations.NullMarked;
