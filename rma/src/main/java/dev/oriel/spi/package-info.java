/** What the arrays and the tools need of communicators and windows, beyond the public API. */
@NullMarked
package dev.oriel.spi;

import org.jspecify.annotations.NullMarked;
