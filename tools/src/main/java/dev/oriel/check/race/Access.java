package dev.oriel.check.race;

import dev.oriel.check.order.Timestamp;
import dev.oriel.check.order.VectorClock;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One operation, or a run of plain loads or stores, with the bytes that it touches. */
final class Access {
    enum Kind {
        PUT("a put", true),
        GET("a get", false),
        ATOMIC_WRITE("an atomic update", true),
        ATOMIC_READ("an atomic read", false),
        STORE("a store", true),
        LOAD("a load", false),
        /**
         * A load of a word in a loop that calls {@code Window.sync()}. The word is a flag, so a concurrent write is no
         * race.
         */
        POLL("a load", false),
        /** A load of a word directly after {@code Window.sync()}, which may be the only iteration of such a loop. */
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

        /** Whether it is a load or a store, and so is complete at once. */
        boolean isPlain() {
            return compareTo(STORE) >= 0;
        }
    }

    /**
     * Accesses of one category never conflict with each other at their target.
     *
     * @param element for an atomic update, a hash of its element type and alignment, or 0 if they are unknown
     */
    record Category(int origin, Kind kind, int element) {
        boolean conflictsWith(Category other) {
            boolean bothAtomic = kind.isAtomic() && other.kind.isAtomic();
            return bothAtomic ? differsInElement(other) : kind.writes || other.kind.writes;
        }

        /** One origin's atomic calls apply in order, whatever their elements. */
        boolean differsInElement(Category other) {
            return origin != other.origin && element != 0 && other.element != 0 && element != other.element;
        }
    }

    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final long[] NO_RANGES = {};

    final Category category;
    final String noun;
    final String line;
    final Timestamp start;

    /** Pairs of start and end, as {@link Footprint#ranges} gives them. */
    long[] ranges;

    /** Whether it is one range of at most 8 bytes. */
    final boolean isWord;

    final long firstByte;

    /** For a write that may be a flag, the version of the origin's clock; else {@link CompletionTime#NEVER}. */
    long version = CompletionTime.NEVER;

    /** Used at the origin: whether the origin knows that the access is complete. */
    boolean done;

    // Used at the target: when the origin completed the access, and when the target saw a signal that completes it.
    @Nullable
    CompletionTime flushed;

    @Nullable
    CompletionTime signalled;

    Access(Category category, String noun, String line, Timestamp start, long[] ranges) {
        this.category = category;
        this.noun = noun;
        this.line = line;
        this.start = start;
        this.ranges = ranges;
        firstByte = ranges.length == 0 ? 0 : ranges[0];
        isWord = ranges.length == 2 && ranges[1] - ranges[0] <= Long.BYTES;
    }

    Kind kind() {
        return category.kind;
    }

    boolean isCompleteBefore(Timestamp stamp) {
        return (flushed != null && flushed.precedes(stamp)) || (signalled != null && signalled.precedes(stamp));
    }

    boolean startsBefore(Access other) {
        return other.start.follows(category.origin, start.tick());
    }

    /** Frees the ranges, once an {@link AccessMap} has copied them. */
    void dropRanges() {
        ranges = NO_RANGES;
    }

    /**
     * Writes the accesses of one origin. Texts and clocks are written only where they differ from the previous
     * access's.
     */
    @SuppressWarnings("ReferenceEquality") // Timestamps share their array.
    static void writeAll(DataOutput out, List<Access> accesses) throws IOException {
        out.writeInt(accesses.size());
        Access last = null;
        for (Access access : accesses) {
            boolean newText = last == null || !last.line.equals(access.line) || !last.noun.equals(access.noun);
            boolean newClock = last == null || last.start.known() != access.start.known();
            out.writeBoolean(newText);
            if (newText) {
                out.writeUTF(access.noun);
                out.writeUTF(access.line);
            }
            VectorClock.write(out, newClock ? access.start.known() : NO_RANGES);
            out.writeByte(KINDS.indexOf(access.kind()));
            out.writeInt(access.category.element);
            out.writeLong(access.start.tick());
            VectorClock.write(out, access.ranges);
            out.writeLong(access.version);
            last = access;
        }
    }

    static List<Access> readAll(DataInput in, int origin) throws IOException {
        List<Access> accesses = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            boolean newText = in.readBoolean();
            String noun = newText ? in.readUTF().intern() : accesses.getLast().noun;
            String line = newText ? in.readUTF().intern() : accesses.getLast().line;
            long[] known = VectorClock.read(in);
            Category category = new Category(origin, KINDS.get(in.readByte()), in.readInt());
            Timestamp start = new Timestamp(
                    origin,
                    in.readLong(),
                    known.length > 0 ? known : accesses.getLast().start.known());
            accesses.add(new Access(category, noun, line, start, VectorClock.read(in)));
            accesses.getLast().version = in.readLong();
        }
        return accesses;
    }

    @Override
    public String toString() {
        return noun + " by rank " + category.origin + " at " + line;
    }
}
