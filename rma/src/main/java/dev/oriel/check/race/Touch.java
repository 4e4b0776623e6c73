package dev.oriel.check.race;

import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Stamp;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one operation, or a run of plain loads or stores, does to some bytes. */
final class Touch {
    enum Kind {
        PUT("a put", true),
        GET("a get", false),
        ATOMIC_WRITE("an atomic update", true),
        ATOMIC_READ("an atomic read", false),
        STORE("a store", true),
        LOAD("a load", false),
        /** A load of a word in a loop that syncs. It may meet a write of that word, as a flag's does. */
        POLL("a load", false),
        /** A load of a word just after a sync, which may be the only round of such a loop. */
        FIRST_POLL("a load", false);

        final String noun;
        final boolean writes;

        Kind(String noun, boolean writes) {
            this.noun = noun;
            this.writes = writes;
        }

        boolean isAtomic() {
            return this == ATOMIC_WRITE || this == ATOMIC_READ;
        }

        /** Whether it is over when the program goes on. */
        boolean isPlain() {
            return compareTo(STORE) >= 0;
        }
    }

    /**
     * Accesses of one sort never conflict with each other at their target.
     *
     * @param element of an atomic update: what it takes its bytes for, and where they start; or 0 if that is unknown
     */
    record Sort(int origin, Kind kind, int element) {
        boolean conflictsWith(Sort other) {
            boolean bothAtomic = kind.isAtomic() && other.kind.isAtomic();
            return bothAtomic ? differsInElement(other) : kind.writes || other.kind.writes;
        }

        /** One origin's atomic calls apply in order, whatever their elements. */
        boolean differsInElement(Sort other) {
            return origin != other.origin && element != 0 && other.element != 0 && element != other.element;
        }
    }

    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final long[] NO_RANGES = {};

    final Sort sort;
    final String noun;
    final String line;
    final Stamp start;

    /** As from {@link Footprint#ranges}. */
    long[] ranges;

    /** Whether it is one range of at most 8 bytes. */
    final boolean isWord;

    final long firstByte;

    /** The era in which a write released its word, or {@link Moment#NEVER}. */
    long era = Moment.NEVER;

    /** At the origin: whether that knows it to be over. */
    boolean done;

    // At the target: when the origin knew it to be over, and when the target did through a signal.
    @Nullable
    Moment flushed;

    @Nullable
    Moment signalled;

    Touch(Sort sort, String noun, String line, Stamp start, long[] ranges) {
        this.sort = sort;
        this.noun = noun;
        this.line = line;
        this.start = start;
        this.ranges = ranges;
        firstByte = ranges.length == 0 ? 0 : ranges[0];
        isWord = ranges.length == 2 && ranges[1] - ranges[0] <= Long.BYTES;
    }

    Kind kind() {
        return sort.kind;
    }

    boolean isCompleteBefore(Stamp stamp) {
        return (flushed != null && flushed.precedes(stamp)) || (signalled != null && signalled.precedes(stamp));
    }

    boolean startsBefore(Touch other) {
        return other.start.follows(sort.origin, start.tick());
    }

    /** A map of bytes has them now. */
    void dropRanges() {
        ranges = NO_RANGES;
    }

    /** Writes the accesses of one origin, and a text or a clock only where it changes. */
    @SuppressWarnings("ReferenceEquality") // Stamps share their array.
    static void writeAll(DataOutput out, List<Touch> accesses) throws IOException {
        out.writeInt(accesses.size());
        Touch last = null;
        for (Touch access : accesses) {
            boolean newText = last == null || !last.line.equals(access.line) || !last.noun.equals(access.noun);
            boolean newClock = last == null || last.start.known() != access.start.known();
            out.writeBoolean(newText);
            if (newText) {
                out.writeUTF(access.noun);
                out.writeUTF(access.line);
            }
            Clock.write(out, newClock ? access.start.known() : NO_RANGES);
            out.writeByte(KINDS.indexOf(access.kind()));
            out.writeInt(access.sort.element);
            out.writeLong(access.start.tick());
            Clock.write(out, access.ranges);
            out.writeLong(access.era);
            last = access;
        }
    }

    static List<Touch> readAll(DataInput in, int origin) throws IOException {
        List<Touch> accesses = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            boolean newText = in.readBoolean();
            String noun = newText ? in.readUTF().intern() : accesses.getLast().noun;
            String line = newText ? in.readUTF().intern() : accesses.getLast().line;
            long[] known = Clock.read(in);
            Sort sort = new Sort(origin, KINDS.get(in.readByte()), in.readInt());
            Stamp start = new Stamp(
                    origin,
                    in.readLong(),
                    known.length > 0 ? known : accesses.getLast().start.known());
            accesses.add(new Touch(sort, noun, line, start, Clock.read(in)));
            accesses.getLast().era = in.readLong();
        }
        return accesses;
    }

    @Override
    public String toString() {
        return noun + " by rank " + sort.origin + " at " + line;
    }
}
