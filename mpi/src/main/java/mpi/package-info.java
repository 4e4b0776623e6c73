/**
 * Runs programs that were written for MPJ Express (mpiJava 1.2) or for Open MPI's Java bindings, on Oriel.
 *
 * <p>The two dialects differ in the case of their method names, and share these classes. A method does what the MPI
 * standard says, and has a comment only where there is more to know. The manual's page {@code package-mpi.md} says what
 * differs and what is absent.
 */
@NullMarked
package mpi;

import org.jspecify.annotations.NullMarked;
