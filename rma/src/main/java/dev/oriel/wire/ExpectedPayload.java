package dev.oriel.wire;

import dev.oriel.transport.DamagedRecordException;
import dev.oriel.transport.Landing;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Where the next payload from a rank belongs. */
public final class ExpectedPayload {
    /** Told once that a payload has arrived, unless it was dropped or its sender died. */
    public interface Listener {
        void onPayload(int rank, boolean intact);
    }

    private @Nullable Listener listener;
    private @Nullable MemorySegment destination;
    private @Nullable Landing landing;
    private long offset;
    private long bytes;

    ExpectedPayload() {}

    /** Called by the handler of a record that has a payload behind it. A payload that no one expects is dropped. */
    public void expectPayload(MemorySegment destination, long offset, long bytes, Listener listener) {
        this.destination = destination;
        this.offset = offset;
        this.bytes = bytes;
        this.listener = listener;
    }

    /** Drops what is left of the current payload, if it is this listener's. */
    public void dropPayload(Listener owner) {
        if (owner.equals(listener)) {
            dropPayload();
        }
    }

    void dropPayload() {
        if (landing != null) {
            landing.clear();
        }
        landing = null;
        destination = null;
        listener = null;
    }

    public boolean expectsPayload() {
        return listener != null;
    }

    public void startPayload(long announcedBytes, Landing into) {
        if (destination != null) {
            if (announcedBytes != bytes) {
                throw new DamagedRecordException("a payload of " + announcedBytes + " bytes instead of " + bytes);
            }
            into.set(destination, offset);
            landing = into;
        }
    }

    public void endPayload(int rank, boolean intact) {
        Listener waiting = listener;
        dropPayload();
        if (waiting != null) {
            waiting.onPayload(rank, intact);
        }
    }
}
