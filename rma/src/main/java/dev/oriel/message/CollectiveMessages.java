package dev.oriel.message;

import static dev.oriel.Communicator.NO_RANK;

import dev.oriel.Route;
import dev.oriel.group.Context;
import dev.oriel.wire.RecordFormat;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The messages beneath collectives. They never meet the program's, and fail once any member is dead. */
public final class CollectiveMessages {
    /** The least that repays a rendezvous on every route. Anything less goes over TCP in eager parts. */
    public static final long PART_BYTES = 256 << 10;

    private final BlockingTransfers transfers;
    private final TagSpace space;
    private final Context context;

    private final ArrayDeque<Send> sending = new ArrayDeque<>();
    private final ArrayDeque<Receive> receiving = new ArrayDeque<>();

    private String call = "";
    private int tag;
    private @Nullable Runnable callCheck;

    public CollectiveMessages(Messages messages) {
        space = messages.collectiveSpace;
        transfers = new BlockingTransfers(messages, space);
        context = messages.context;
    }

    /**
     * Starts the next collective, whose messages will not match what a failed one left behind.
     *
     * @param check runs in the first exchange, whose sends go ahead and share its trip
     */
    public void begin(String name, @Nullable Runnable check) {
        call = name;
        tag = (tag + 1) & Integer.MAX_VALUE;
        callCheck = check;
        space.dropBefore(tag);
        // After a call check has failed, the members work out why by collectives of their own.
        sending.removeIf(Send::withdraw);
    }

    /** Runs the call check, if no exchange has yet. */
    public void checkCall() {
        Runnable check = callCheck;
        callCheck = null;
        try {
            if (check != null) {
                check.run();
            }
        } catch (RuntimeException e) {
            // A send that has failed stays, since its lost buffer may be why another member gave up.
            sending.removeIf(send -> send.withdraw() && send.failure == null);
            throw awaitAfter(e);
        }
    }

    public void send(int member, MemorySegment source, long offset, long bytes) {
        exchange(member, source, offset, bytes, NO_RANK, MemorySegment.NULL, 0, 0);
    }

    public void receive(int member, MemorySegment destination, long offset, long bytes) {
        exchange(NO_RANK, MemorySegment.NULL, 0, 0, member, destination, offset, bytes);
    }

    /** Sends and receives at once. Either member may be {@code NO_RANK}, which skips that half. */
    public void exchange(
            int to, MemorySegment out, long outAt, long outBytes, int from, MemorySegment in, long inAt, long inBytes) {
        exchange(to, out, outAt, outBytes, from, in, inAt, inBytes, null);
    }

    /** As {@link #exchange}, which the other ends must not use. After each part, it tells how many bytes have come. */
    public void exchangeInParts(
            int to, MemorySegment out, int from, MemorySegment in, long inBytes, LongConsumer onArrival) {
        exchange(to, out, 0, out.byteSize(), from, in, 0, inBytes, onArrival);
    }

    private void exchange(
            int to,
            MemorySegment out,
            long outAt,
            long outBytes,
            int from,
            MemorySegment in,
            long inAt,
            long inBytes,
            @Nullable LongConsumer onArrival) {
        try {
            if (to != NO_RANK) {
                startSending(to, out, outAt, outBytes, partOf(to, outBytes, onArrival != null));
            }
        } catch (RuntimeException e) {
            // The check may end the call on all members, which spares the communicator a revocation.
            checkCall();
            throw giveUp(e);
        }
        checkCall();
        try {
            if (from != NO_RANK) {
                startReceiving(from, in, inAt, inBytes, partOf(from, inBytes, onArrival != null));
            }
            if (to != NO_RANK) {
                context.channelTo(to).push();
            }
            awaitAll(onArrival);
        } catch (RuntimeException e) {
            throw giveUp(e);
        } catch (Exception undeclaredByAReducer) {
            var _ = giveUp(new IllegalStateException(undeclaredByAReducer));
            throw undeclaredByAReducer;
        }
    }

    private void startSending(int member, MemorySegment source, long offset, long bytes, long part) {
        long at = 0;
        do {
            Send send = transfers.startSend(call, member, tag, source, offset + at, null, Math.min(part, bytes - at));
            if (send != null) {
                sending.add(send);
            }
        } while ((at += part) < bytes);
    }

    private void startReceiving(int member, MemorySegment destination, long offset, long bytes, long part) {
        long at = 0;
        do {
            Receive receive =
                    transfers.newReceive(call, member, tag, destination, offset + at, null, Math.min(part, bytes - at));
            receiving.add(receive);
            receive.post();
        } while ((at += part) < bytes);
    }

    private void awaitAll(@Nullable LongConsumer onArrival) {
        long arrived = 0;
        for (Receive receive; (receive = receiving.poll()) != null; ) {
            transfers.await(receive, false);
            arrived += receive.bytes;
            if (onArrival != null) {
                onArrival.accept(arrived);
            }
        }
        for (Send send; (send = sending.poll()) != null; ) {
            transfers.await(send, false);
        }
    }

    private RuntimeException giveUp(RuntimeException cause) {
        // This comes first, since a receiver that has failed too would never take what is being sent.
        context.giveUp(call, cause);
        return awaitAfter(cause);
    }

    private RuntimeException awaitAfter(RuntimeException cause) {
        RuntimeException failure = cause;
        while (!receiving.isEmpty() || !sending.isEmpty()) {
            failure = transfers.awaitAfterFailure(receiving.isEmpty() ? sending.remove() : receiving.remove(), failure);
        }
        return failure;
    }

    /** The size of the parts into which a message is cut. Both ends agree, since it depends on the planned route. */
    private long partOf(int member, long bytes, boolean isUsedAsItArrives) {
        boolean byTcp = context.engine().topology().routeTo(context.group().rankOf(member)) == Route.TCP;
        if (bytes < PART_BYTES) {
            return byTcp ? RecordFormat.MAX_DATA_BYTES : PART_BYTES;
        }
        // Over TCP each part costs two small packets, so there are half as many.
        long parts = bytes / (byTcp ? 2 * PART_BYTES : PART_BYTES);
        return isUsedAsItArrives && parts > 1 ? Math.ceilDiv(bytes, parts) : bytes;
    }
}
