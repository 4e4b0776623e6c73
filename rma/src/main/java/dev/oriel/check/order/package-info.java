/** What happens before what: vector clocks, and the letters that carry them between the ranks' checkers. */
@NullMarked
package dev.oriel.check.order;

import org.jspecify.annotations.NullMarked;
