package dev.oriel;

/**
 * What a receive, a probe or a {@link Request} found.
 *
 * @param source the rank that sent the message; {@link Communicator#NO_RANK} after a receive from no rank
 * @param tag the message's tag; {@link Communicator#ANY_TAG} where there was no message
 * @param bytes the size of the data
 */
public record Status(int source, int tag, long bytes) {}
