/** The rules of synchronisation, each written once for all routes. */
@NullMarked
package dev.oriel.window.epoch;

import org.jspecify.annotations.NullMarked;
