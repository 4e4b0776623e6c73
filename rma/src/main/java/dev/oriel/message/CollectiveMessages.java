package dev.oriel.message;

import dev.oriel.Communicator;
import dev.oriel.Route;
import dev.oriel.group.Context;
import dev.oriel.wire.RecordFormat;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** The messages beneath collectives. They never meet the program's, and fail once any member is dead. */
public final class CollectiveMessages {
    /** Up to this much goes over TCP in eager pieces: copying them costs less than a rendezvous. */
    private static final long MAX_CUT_BYTES = 256 << 10;

    private final BlockingTransfers transfers;
    private final Context context;

    private final List<Send> sending = new ArrayList<>();

    private String call = "";
    private int tag;

    public CollectiveMessages(Messages messages) {
        transfers = new BlockingTransfers(messages, messages.collectiveSpace);
        context = messages.context;
    }

    /** Starts the next collective, whose messages will not match what a failed one left behind. */
    public void begin(String name) {
        call = name;
        tag = (tag + 1) & Integer.MAX_VALUE;
    }

    public void send(int member, MemorySegment source, long offset, long bytes) {
        exchange(member, source, offset, bytes, Communicator.NO_RANK, MemorySegment.NULL, 0, 0);
    }

    public void receive(int member, MemorySegment destination, long offset, long bytes) {
        long piece = pieceOf(member, bytes);
        long at = 0;
        do {
            Receive receive = transfers.newReceive(
                    call, member, tag, destination, offset + at, null, Math.min(piece, bytes - at));
            receive.post();
            transfers.await(receive, false);
        } while ((at += piece) < bytes);
    }

    /** Sends and receives at once. Either member may be {@code NO_RANK}, which skips that half. */
    public void exchange(
            int to,
            MemorySegment source,
            long sourceOffset,
            long sourceBytes,
            int from,
            MemorySegment destination,
            long destinationOffset,
            long destinationBytes) {
        try {
            if (to != Communicator.NO_RANK) {
                startSending(to, source, sourceOffset, sourceBytes);
            }
            if (from != Communicator.NO_RANK) {
                receive(from, destination, destinationOffset, destinationBytes);
            }
            while (!sending.isEmpty()) {
                transfers.await(sending.removeLast(), false);
            }
        } catch (RuntimeException e) {
            // This comes first, since a receiver that has failed too would never take what is being sent.
            context.giveUp(call, e);
            RuntimeException failure = e;
            while (!sending.isEmpty()) {
                failure = transfers.awaitAfterFailure(sending.removeLast(), failure);
            }
            throw failure;
        }
    }

    private void startSending(int member, MemorySegment source, long offset, long bytes) {
        long piece = pieceOf(member, bytes);
        long at = 0;
        do {
            Send send = transfers.startSend(call, member, tag, source, offset + at, null, Math.min(piece, bytes - at));
            if (send != null) {
                sending.add(send);
            }
        } while ((at += piece) < bytes);
    }

    /** The size of the pieces into which a message is cut. Both ends agree, since it depends on the planned route. */
    private long pieceOf(int member, long bytes) {
        boolean cuts = bytes > RecordFormat.MAX_DATA_BYTES
                && bytes <= MAX_CUT_BYTES
                && context.engine().topology().routeTo(context.group().rankOf(member)) == Route.TCP;
        return cuts ? RecordFormat.MAX_DATA_BYTES : bytes;
    }
}
