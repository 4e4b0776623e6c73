package dev.oriel;

/** A handler that receives all matching messages, registered by {@link Communicator#subscribe}. */
public interface Subscription extends AutoCloseable {
    /** Cancels the subscription. Later messages wait for an ordinary receive. A second call does nothing. */
    @Override
    void close();
}
