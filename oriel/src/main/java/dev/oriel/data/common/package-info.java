/** What arrays, files and checkpoints all need: the types of elements, and failing on all ranks alike. */
@NullMarked
package dev.oriel.data.common;

import org.jspecify.annotations.NullMarked;
