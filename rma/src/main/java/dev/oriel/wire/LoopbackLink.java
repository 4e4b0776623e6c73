package dev.oriel.wire;

import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A rank's link to itself, so that no protocol needs a special case for it. It holds one fragment. */
final class LoopbackLink implements Link {
    private final MemorySegment buffer = Arena.ofAuto().allocate(FRAGMENT_BYTES, Long.BYTES);
    private final int rank;
    private int sentBytes;
    private int consumedBytes;

    LoopbackLink(int rank) {
        this.rank = rank;
    }

    int poll(Receiver receiver) {
        if (sentBytes == 0) {
            return 0;
        }
        int consumed = receiver.onFragment(rank, buffer, consumedBytes, sentBytes - consumedBytes);
        consumedBytes += consumed;
        if (consumedBytes == sentBytes) {
            sentBytes = 0;
            consumedBytes = 0;
        }
        return consumed > 0 ? 1 : 0;
    }

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public long tryClaim() {
        return sentBytes == 0 ? 0 : FULL;
    }

    @Override
    public MemorySegment buffer() {
        return buffer;
    }

    @Override
    public void send(int bytes) {
        sentBytes = bytes;
    }

    @Override
    public boolean isDrained() {
        return sentBytes == 0;
    }

    @Override
    public void close() {}
}
