/**
 * How this rank reaches each target. Only this floor knows the routes, which have a package each. A null datatype
 * stands for contiguous bytes.
 */
@NullMarked
package dev.oriel.window.path;

import org.jspecify.annotations.NullMarked;
