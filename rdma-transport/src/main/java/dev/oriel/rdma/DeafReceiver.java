package dev.oriel.rdma;

import dev.oriel.transport.Landing;
import dev.oriel.transport.Receiver;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Stands in for the engine before it starts and after it stops. Keeps only the cause of a failure. */
final class DeafReceiver implements Receiver {
    @Nullable
    String failure;

    @Override
    public int onFragment(int rank, MemorySegment buffer, long offset, int bytes) {
        return bytes;
    }

    @Override
    public void onPayloadStart(int rank, long bytes, Landing landing) {}

    @Override
    public void onPayloadEnd(int rank, boolean intact) {}

    @Override
    public void onUnusable(int rank, String cause) {
        failure = cause;
    }

    @Override
    public void onLinkLost(int rank, String cause) {
        failure = cause;
    }
}
