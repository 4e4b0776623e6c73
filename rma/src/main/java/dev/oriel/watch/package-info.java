/** The one wrapping of the API, which describes each call of a program to a {@link dev.oriel.watch.Watcher}. Without a watcher, none of this is loaded. */
@NullMarked
package dev.oriel.watch;

import org.jspecify.annotations.NullMarked;
