/** Arrays and bytes as {@code .npy} files that outlive a crash. It reaches an array through its public calls. */
@NullMarked
package dev.oriel.data.file;

import org.jspecify.annotations.NullMarked;
