/** How a job starts and ends, and the communicator that ties the layers below together. */
@NullMarked
package dev.oriel.runtime;

import org.jspecify.annotations.NullMarked;
