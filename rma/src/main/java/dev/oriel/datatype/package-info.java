/** Datatypes in their compiled form, and the arithmetic on their elements. Nothing here communicates. */
@NullMarked
package dev.oriel.datatype;

import org.jspecify.annotations.NullMarked;
