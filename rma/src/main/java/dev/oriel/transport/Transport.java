package dev.oriel.transport;

/** One rank's end of one kind of connection. */
public interface Transport extends AutoCloseable {
    /** A few bytes that tell the other ranks how to reach this one. */
    byte[] address();

    /**
     * The one link to a rank. The first call starts to connect, unless that rank has connected first; fragments from a
     * rank may arrive before any call. A failure to connect is reported by a later poll.
     */
    Link connect(int rank);

    /** Does a bounded amount of sending, receiving and connecting, and returns 0 if there was none to do. */
    int poll(Receiver receiver);

    /**
     * Makes the next traffic end {@link #await}. So does new room on a link that has refused a call.
     *
     * @return false if there is work for {@link #poll} already
     */
    boolean arm();

    /**
     * Blocks in the kernel until something has happened since {@link #arm}, or the time is up. It may return early.
     * One platform thread calls it, without the engine's lock, while others may poll.
     */
    void await(long timeoutNanos);

    /** Ends the current or the next {@link #await}. Needs no lock. */
    void wake();

    /**
     * Checks what costs too much for each poll: deadlines, dead processes, device events. It is called ten times a
     * second, before a poll. It reports nothing itself, since only a poll wakes those who wait.
     */
    void tick();

    /** Takes what {@link TransportContext#sendNote} sent. */
    default void onNote(int rank, byte[] note) {}

    /** Releases everything, after a bounded attempt to deliver what was sent. No thread is in {@link #await}. */
    @Override
    void close();

    /** Replaces {@link #close} after an error. It must not hang, and is called again if it runs out of heap. */
    default void abandon() {
        close();
    }
}
