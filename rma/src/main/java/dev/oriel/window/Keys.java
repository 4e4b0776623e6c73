package dev.oriel.window;

import dev.oriel.datatype.CompiledType;
import dev.oriel.group.Context;
import dev.oriel.progress.Task;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import org.jspecify.annotations.Nullable;

/**
 * The keys by which this rank's card reaches one target's memory. A stale key would break the link, so the key of
 * memory that can be withdrawn is only lent, on request, and the target waits for its return.
 */
final class Keys {
    static final class Key extends Extents.Extent {
        final int value;
        private final long address;
        boolean recalled;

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
    private final Kind kind;
    private final Extents<Key> held = new Extents<>();
    private final @Nullable Key permanent;

    Keys(Outstanding outstanding, Kind kind, Descriptor target) {
        this.outstanding = outstanding;
        this.kind = kind;
        permanent = kind == Kind.ALLOCATED ? new Key(0, target.bytes(), target.address(), target.key()) : null;
    }

    /** The key for these bytes, or null if the target has none; it then reports the error of an operation by fragment. */
    @Nullable
    Key covering(long offset, long bytes, String call) {
        if (permanent != null) {
            return permanent;
        }
        if (held.covering(offset, bytes) == null) {
            outstanding.awaitRoom(true, call);
            outstanding.channel.begin(RecordType.KEY_WANTED, outstanding.context.id(), 0, 0, offset, bytes, 0);
            outstanding.commitRequest(null, null, 0, 0, false, outstanding.faults);
            outstanding.awaitBuffers(call);
        }
        return held.covering(offset, bytes);
    }

    /** Likewise for all that an operation touches. */
    @Nullable
    Key covering(long offset, @Nullable CompiledType type, long bytes, String call) {
        return type == null
                ? covering(offset, bytes, call)
                : covering(offset + type.lowestByte(), type.endByte() - type.lowestByte(), call);
    }

    /** Tells whether an operation may still use a key, and if not records its failure. */
    boolean isValid(Key key, long offset, long bytes, Faults faults) {
        if (key.recalled) {
            faults.add(kind == Kind.DYNAMIC ? Faults.OUT_OF_BOUNDS : Faults.WITHDRAWN, offset, bytes);
        }
        return !key.recalled;
    }

    void onLent(Incoming record) {
        if (held.startingAt(record.first()) == null) {
            held.add(new Key(record.first(), record.second(), record.dataLong(0), record.detail()));
        }
    }

    void onRecalled(long start) {
        Key key = held.startingAt(start);
        if (key != null) {
            key.recalled = true;
            held.remove(key);
        }
        Context context = outstanding.context;
        long[] flushedAt = {-1};
        context.engine().addTask(() -> {
            if (context.isDead(outstanding.target)) {
                return Task.DONE;
            }
            if (flushedAt[0] < 0 && outstanding.tryFlushCard()) {
                flushedAt[0] = outstanding.cardFlushedAt();
            }
            if (flushedAt[0] < 0 || outstanding.cardCompleted() < flushedAt[0]) {
                return Task.IDLE;
            }
            context.send(outstanding.target, RecordType.KEY_RETURNED, 0, start, 0);
            return Task.DONE;
        });
    }
}
