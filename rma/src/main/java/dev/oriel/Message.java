package dev.oriel;

import java.lang.foreign.MemorySegment;

/**
 * A received message of a size that the receiver did not know beforehand.
 *
 * @param status its sender, tag and size
 * @param data its bytes; in a {@linkplain Communicator#subscribe subscription}, valid only until the handler returns
 */
public record Message(Status status, MemorySegment data) {}
