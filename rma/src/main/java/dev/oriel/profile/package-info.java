/** What {@code --profile} adds: a watcher that times calls. Each rank keeps its part in a file of the folder, so a job that fails leaves what it has, and one process sums the parts up. */
@NullMarked
package dev.oriel.profile;

import org.jspecify.annotations.NullMarked;
