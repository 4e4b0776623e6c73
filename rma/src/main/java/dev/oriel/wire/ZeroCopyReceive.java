package dev.oriel.wire;

import dev.oriel.transport.DamagedRecordException;
import dev.oriel.transport.ZeroCopyDestination;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Where the next zero-copy data from a rank belongs. */
public final class ZeroCopyReceive {
    /** Told once that zero-copy data has arrived, unless it was dropped or its sender died. */
    public interface Listener {
        void onZeroCopyReceived(int rank, boolean intact);
    }

    private @Nullable Listener listener;
    private @Nullable MemorySegment memory;
    private @Nullable ZeroCopyDestination destination;
    private long offset;
    private long bytes;

    /** The handler of a record that has zero-copy data behind it calls this. Otherwise the data is dropped. */
    public void expect(MemorySegment memory, long offset, long bytes, Listener listener) {
        this.memory = memory;
        this.offset = offset;
        this.bytes = bytes;
        this.listener = listener;
    }

    /** Drops what is left of the current zero-copy data, if it is this listener's. */
    public void drop(Listener owner) {
        if (owner.equals(listener)) {
            drop();
        }
    }

    void drop() {
        if (destination != null) {
            destination.clear();
        }
        destination = null;
        memory = null;
        listener = null;
    }

    public boolean isExpected() {
        return listener != null;
    }

    public void start(long announcedBytes, ZeroCopyDestination into) {
        if (memory != null) {
            if (announcedBytes != bytes) {
                throw new DamagedRecordException("zero-copy data of " + announcedBytes + " bytes instead of " + bytes);
            }
            into.set(memory, offset);
            destination = into;
        }
    }

    public void end(int rank, boolean intact) {
        Listener waiting = listener;
        drop();
        if (waiting != null) {
            waiting.onZeroCopyReceived(rank, intact);
        }
    }
}
