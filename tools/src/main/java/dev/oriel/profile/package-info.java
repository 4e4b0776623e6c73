/**
 * The profiler behind {@code --profile}: a watcher that times calls. Each rank saves its measurements to a file of its
 * own, so a job that fails still leaves them. One process then merges the files.
 */
@NullMarked
package dev.oriel.profile;

import org.jspecify.annotations.NullMarked;
