package dev.oriel.message;

import dev.oriel.progress.Engine;
import java.lang.foreign.MemorySegment;

/** The messages beneath collectives. They never meet the program's, and fail once any member is dead. */
public final class CollectiveMessages {
    private final BlockingTransfers transfers;
    private final Engine engine;
    private String call = "";
    private int tag;

    public CollectiveMessages(Messages messages) {
        transfers = new BlockingTransfers(messages, messages.collectiveSpace);
        engine = messages.context.engine();
    }

    /** Starts the next collective, whose messages will not match what a failed one left behind. */
    public void begin(String name) {
        call = name;
        tag = (tag + 1) & Integer.MAX_VALUE;
    }

    public void send(int member, MemorySegment source, long offset, long bytes) {
        Send send = transfers.startSend(call, member, tag, source, offset, null, bytes);
        if (send != null) {
            transfers.await(send, false);
        }
    }

    /** Receives at most so many bytes. */
    public void receive(int member, MemorySegment destination, long offset, long bytes) {
        Receive receive = transfers.newReceive(call, member, tag, destination, offset, null, bytes);
        receive.post();
        transfers.await(receive, false);
    }

    /** Sends and receives at once. */
    public void exchange(
            int to,
            MemorySegment source,
            long sourceOffset,
            long sourceBytes,
            int from,
            MemorySegment destination,
            long destinationOffset,
            long destinationBytes) {
        Send send = transfers.startSend(call, to, tag, source, sourceOffset, null, sourceBytes);
        try {
            receive(from, destination, destinationOffset, destinationBytes);
        } catch (Error e) {
            engine.error = e;
            throw e;
        } finally {
            if (send != null) {
                transfers.await(send, false);
            }
        }
    }
}
