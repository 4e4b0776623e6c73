package dev.oriel.window.path;

import dev.oriel.datatype.CompiledType;
import dev.oriel.progress.Task;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Extents;
import dev.oriel.window.memory.Flavor;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.RkeyGrant;
import dev.oriel.wire.WindowRecords.RkeyRelease;
import dev.oriel.wire.WindowRecords.RkeyRequest;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The rkeys by which this rank's NIC reaches one target's memory. A stale rkey would break the link, so the rkey of
 * memory that can be withdrawn is granted on request, and the target recalls it and waits for its release.
 */
final class Rkeys {
    static final class Rkey extends Extents.Extent {
        final int value;
        private final long address;
        private boolean recalled;

        Rkey(long start, long bytes, long address, int value) {
            super(start, bytes);
            this.address = address;
            this.value = value;
        }

        long addressOf(long offset) {
            return address + (offset - start);
        }
    }

    private final Outstanding outstanding;
    private final Flavor flavor;
    private final Extents<Rkey> held = new Extents<>();
    private final @Nullable Rkey permanent;

    Rkeys(Outstanding outstanding, Flavor flavor, Descriptor target) {
        this.outstanding = outstanding;
        this.flavor = flavor;
        permanent = flavor == Flavor.ALLOCATED ? new Rkey(0, target.bytes(), target.address(), target.rkey()) : null;
    }

    /** The rkey that covers an operation. Without one, it goes as records, and the target checks its bounds. */
    @Nullable
    Rkey covering(long offset, @Nullable CompiledType type, long bytes, String call) {
        if (permanent != null) {
            return permanent;
        }
        long start = type == null ? offset : offset + type.lowestByte();
        long size = type == null ? bytes : type.endByte() - type.lowestByte();
        if (held.covering(start, size) == null) {
            outstanding.awaitRoom(true, call);
            Outgoing request = outstanding.newRecord(RecordType.RKEY_REQUEST);
            request.set(RkeyRequest.OFFSET, start).set(RkeyRequest.BYTES, size).begin(0);
            outstanding.commitRequest().expectEmpty();
            outstanding.awaitBuffers(call);
        }
        Rkey rkey = held.covering(start, size);
        return rkey == null || rkey.address == 0 ? null : rkey;
    }

    /** Tells whether an operation may still use an rkey. If not, it records the failure. */
    boolean isValid(Rkey rkey, long offset, long bytes, Faults faults) {
        if (rkey.recalled) {
            faults.add(flavor == Flavor.DYNAMIC ? Fault.OUT_OF_BOUNDS : Fault.WITHDRAWN, offset, bytes);
        }
        return !rkey.recalled;
    }

    void onGranted(Incoming record) {
        long start = record.getLong(RkeyGrant.START);
        if (held.startingAt(start) == null) {
            held.add(new Rkey(
                    start, record.getLong(RkeyGrant.BYTES), record.dataLong(0), record.getInt(RkeyGrant.RKEY)));
        }
    }

    /**
     * Releases an rkey once all operations that used it are done. The target also sends a recall to a rank that has
     * only moved zero-copy data, since the release then shows that this data has arrived.
     */
    void onRecalled(long start) {
        Rkey rkey = held.startingAt(start);
        if (rkey != null) {
            rkey.recalled = true;
            held.remove(rkey);
        }
        BooleanSupplier isUnused = outstanding.newRdmaFlush();
        outstanding.context.engine().addTask(() -> {
            if (!isUnused.getAsBoolean()) {
                return Task.IDLE;
            }
            outstanding
                    .newRecord(RecordType.RKEY_RELEASE)
                    .set(RkeyRelease.START, start)
                    .send();
            return Task.DONE;
        });
    }
}
