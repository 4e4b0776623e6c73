/** The happens-before order: vector clocks, and the control messages that carry them between the ranks' checkers. */
@NullMarked
package dev.oriel.check.order;

import org.jspecify.annotations.NullMarked;
