/**
 * The buffers that MPJ Express's {@code Pack} and {@code Unpack} take.
 */
@NullMarked
package mpjbuf;

import org.jspecify.annotations.NullMarked;
