package dev.oriel.transport;

/** Whoever lent a buffer to a link. */
public interface BufferOwner {
    /** The buffer's arena was closed before the link was done with it. */
    void onBufferLost();
}
