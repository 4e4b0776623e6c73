/** Programs to learn from. Each is one file that checks its own answer; its first comment says how to run it. */
@NullMarked
package dev.oriel.examples;

import org.jspecify.annotations.NullMarked;
