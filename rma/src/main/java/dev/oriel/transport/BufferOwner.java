package dev.oriel.transport;

/** The owner of a buffer that a link is using. */
public interface BufferOwner {
    /** The buffer's arena was closed before the link was done with it. */
    void onBufferLost();
}
