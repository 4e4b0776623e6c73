package dev.oriel.ffm.verbs;

import org.jspecify.annotations.Nullable;

/** An open device: a protection domain, and the completion and receive queues that its queue pairs share. */
public interface Card extends AutoCloseable {
    /** What peers may do with registered memory. The card itself may always read and write it. */
    enum Access {
        NONE,
        READ,
        READ_WRITE,
        /** Atomics too. */
        ALL
    }

    /** Registered memory, which closing deregisters. */
    interface Registration {
        int localKey();

        int remoteKey();

        void close();
    }

    /**
     * Any thread may call this and {@link Registration#close} during any other call but {@link #close}.
     *
     * @param relaxed whether writes to the memory may cross the PCIe bus in any order
     */
    Registration register(long address, long bytes, Access remote, boolean relaxed);

    /** Creates a reliable queue pair in state INIT. It may get less inline space than it asks for. */
    QueuePair createQueuePair(int port, int partitionIndex, int depth, int gatherEntries, int inlineBytes);

    void postReceive(long id, long address, int bytes, int localKey);

    /** Overwrites {@code completions} with the oldest ones, and returns their number. */
    int poll(Completions completions);

    /** What a port says of itself now. */
    Port queryPort(int number);

    /** The text of a completion's status. */
    String describeStatus(int status);

    /** Asks that the next completion end {@link #await}. Those in the queue already do not. */
    void requestNotification();

    void await(long timeoutNanos);

    /** Ends the current or the next {@link #await}. */
    void wake();

    /** The next asynchronous event, already acknowledged. Does not block. */
    @Nullable
    CardEvent nextEvent();

    /** Closes the device, once its queue pairs and registrations are gone. */
    @Override
    void close();
}
