/** Memory shared between the processes of one host, and the transport that runs over it. */
@NullMarked
package dev.oriel.shm;

import org.jspecify.annotations.NullMarked;
