/**
 * The one class of MPJ Express's device layer that its programs see.
 */
@NullMarked
package mpjdev;

import org.jspecify.annotations.NullMarked;
