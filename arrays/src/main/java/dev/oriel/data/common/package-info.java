/**
 * What arrays, files and checkpoints all need: the types of elements, and a way to make a call fail on all ranks
 * together.
 */
@NullMarked
package dev.oriel.data.common;

import org.jspecify.annotations.NullMarked;
