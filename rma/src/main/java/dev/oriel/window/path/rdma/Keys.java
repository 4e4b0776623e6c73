package dev.oriel.window.path.rdma;

import dev.oriel.datatype.CompiledType;
import dev.oriel.progress.Task;
import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Extents;
import dev.oriel.window.memory.Flavor;
import dev.oriel.window.path.records.Faults;
import dev.oriel.window.path.records.Outstanding;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import dev.oriel.wire.WindowRecords.Fault;
import dev.oriel.wire.WindowRecords.KeyLent;
import dev.oriel.wire.WindowRecords.KeyReturned;
import dev.oriel.wire.WindowRecords.KeyWanted;
import org.jspecify.annotations.Nullable;

/**
 * The keys by which this rank's card reaches one target's memory. A stale key would break the link, so the key of
 * memory that can be withdrawn is only lent, on request, and the target waits for its return.
 */
final class Keys {
    static final class Key extends Extents.Extent {
        final int value;
        private final long address;
        private boolean recalled;

        Key(long start, long bytes, long address, int value) {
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
    private final Extents<Key> held = new Extents<>();
    private final @Nullable Key permanent;

    Keys(Outstanding outstanding, Flavor flavor, Descriptor target) {
        this.outstanding = outstanding;
        this.flavor = flavor;
        permanent = flavor == Flavor.ALLOCATED ? new Key(0, target.bytes(), target.address(), target.key()) : null;
    }

    /** The key for all that an operation touches. If there is none, it goes as records, and the target judges it. */
    @Nullable
    Key covering(long offset, @Nullable CompiledType type, long bytes, String call) {
        if (permanent != null) {
            return permanent;
        }
        long start = type == null ? offset : offset + type.lowestByte();
        long size = type == null ? bytes : type.endByte() - type.lowestByte();
        if (held.covering(start, size) == null) {
            outstanding.awaitRoom(true, call);
            Outgoing wish = outstanding.newRecord(RecordType.KEY_WANTED);
            wish.set(KeyWanted.OFFSET, start).set(KeyWanted.BYTES, size).begin(0);
            outstanding.commitRequest().expectEmpty();
            outstanding.awaitBuffers(call);
        }
        Key key = held.covering(start, size);
        return key == null || key.address == 0 ? null : key;
    }

    /** Tells whether an operation may still use a key, and if not records its failure. */
    boolean isValid(Key key, long offset, long bytes, Faults faults) {
        if (key.recalled) {
            faults.add(flavor == Flavor.DYNAMIC ? Fault.OUT_OF_BOUNDS : Fault.WITHDRAWN, offset, bytes);
        }
        return !key.recalled;
    }

    void onLent(Incoming record) {
        long start = record.getLong(KeyLent.START);
        if (held.startingAt(start) == null) {
            held.add(new Key(start, record.getLong(KeyLent.BYTES), record.dataLong(0), record.getInt(KeyLent.KEY)));
        }
    }

    /** Returns a key once the card has finished all that used it. */
    void onRecalled(long start) {
        Key key = held.startingAt(start);
        if (key != null) {
            key.recalled = true;
            held.remove(key);
        }
        long[] flushedAt = {-1};
        outstanding.context.engine().addTask(() -> {
            if (outstanding.context.isDead(outstanding.target)) {
                return Task.DONE;
            }
            if (flushedAt[0] < 0 && outstanding.tryFlushCard()) {
                flushedAt[0] = outstanding.cardFlushedAt();
            }
            if (flushedAt[0] < 0 || outstanding.cardCompleted() < flushedAt[0]) {
                return Task.IDLE;
            }
            outstanding
                    .newRecord(RecordType.KEY_RETURNED)
                    .set(KeyReturned.START, start)
                    .send();
            return Task.DONE;
        });
    }
}
