/**
 * Tagged messages. {@code PointToPoint} takes the program's calls, and {@code Messages} the records that arrive. A
 * small message is <i>eager</i>: one record, sent against credit. Any other is a <i>rendezvous</i> between a {@code
 * Send} and a {@code Receive}. Everything here runs under the engine's lock, unless it says that it takes it.
 */
@NullMarked
package dev.oriel.message;

import org.jspecify.annotations.NullMarked;
