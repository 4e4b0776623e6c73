package dev.oriel.rdma;

import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.ZeroCopyDestination;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The receiver while the transport opens and closes, when there is no engine. It keeps only the cause of a failure. */
final class DeafReceiver implements Receiver {
    @Nullable
    String failure;

    @Override
    public int onFragment(int rank, MemorySegment buffer, long offset, int bytes) {
        return bytes;
    }

    @Override
    public void onZeroCopyStart(int rank, long bytes, ZeroCopyDestination destination) {}

    @Override
    public void onZeroCopyEnd(int rank, boolean intact) {}

    @Override
    public void onUnusable(int rank, String cause) {
        failure = cause;
    }

    @Override
    public void onLinkLost(int rank, LinkLoss evidence, String cause) {
        failure = cause;
    }
}
