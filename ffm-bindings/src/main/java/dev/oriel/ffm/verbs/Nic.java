package dev.oriel.ffm.verbs;

import org.jspecify.annotations.Nullable;

/** An open device: a protection domain, and the completion and receive queues that its queue pairs share. */
public interface Nic extends AutoCloseable {
    /** What peers may do with registered memory. The NIC itself may always read and write it. */
    enum Access {
        NONE,
        READ,
        READ_WRITE,
        /** Peers may read, write and use atomics. */
        ALL
    }

    /** Registered memory, which closing deregisters. */
    interface Registration {
        int lkey();

        int rkey();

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

    void postReceive(long id, long address, int bytes, int lkey);

    /** Overwrites {@code completions} with the oldest ones, and returns their number. */
    int poll(Completions completions);

    /** What a port says of itself now. */
    Port queryPort(int number);

    /** The text of a completion's status. */
    String describeStatus(int status);

    /** Makes the next completion end {@link #await}. Completions that are already in the queue do not end it. */
    void requestNotification();

    void await(long timeoutNanos);

    /** Ends the current or the next {@link #await}. */
    void wake();

    /** The next asynchronous event, already acknowledged. Does not block. */
    @Nullable
    NicEvent nextEvent();

    /** Closes the device, once its queue pairs and registrations are gone. */
    @Override
    void close();
}
