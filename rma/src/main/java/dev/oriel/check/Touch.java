package dev.oriel.check;

import dev.oriel.Op;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one operation does to its target. */
final class Touch {
    enum Kind {
        PUT("a put", true, false),
        GET("a get", false, false),
        ATOMIC_WRITE("an atomic update", true, true),
        ATOMIC_READ("an atomic read", false, true);

        private final String noun;
        private final boolean writes;
        private final boolean atomic;

        Kind(String noun, boolean writes, boolean atomic) {
            this.noun = noun;
            this.writes = writes;
            this.atomic = atomic;
        }

        static Kind of(Op op) {
            return op == Op.NO_OP ? ATOMIC_READ : ATOMIC_WRITE;
        }

        boolean conflictsWith(Kind other) {
            return (writes || other.writes) && !(atomic && other.atomic);
        }
    }

    private static final List<Kind> KINDS = List.of(Kind.values());

    final int origin;
    final Kind kind;
    final String site;

    /** As from {@link Footprint#ranges}. */
    final long[] ranges;

    /** Whether the operation returns data. Once that has arrived, it has taken effect. */
    final boolean fetches;

    /** Whether the origin knows that it has taken effect, so that the origin's later operations follow it. */
    boolean done;

    Touch(int origin, Kind kind, String site, long[] ranges, boolean fetches) {
        this.origin = origin;
        this.kind = kind;
        this.site = site;
        this.ranges = ranges;
        this.fetches = fetches;
    }

    /** Writes the accesses of one origin, each source line only once. */
    static void writeAll(DataOutput out, List<Touch> accesses) throws IOException {
        Map<String, Integer> siteNumbers = new HashMap<>();
        out.writeInt(accesses.size());
        for (Touch access : accesses) {
            Integer known = siteNumbers.putIfAbsent(access.site, siteNumbers.size());
            out.writeInt(known == null ? -1 : known);
            if (known == null) {
                out.writeUTF(access.site);
            }
            out.writeByte(KINDS.indexOf(access.kind));
            out.writeInt(access.ranges.length);
            for (long bound : access.ranges) {
                out.writeLong(bound);
            }
        }
    }

    static List<Touch> readAll(DataInput in, int origin) throws IOException {
        List<String> sites = new ArrayList<>();
        List<Touch> accesses = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            int known = in.readInt();
            if (known < 0) {
                sites.add(in.readUTF());
            }
            Kind kind = KINDS.get(in.readByte());
            long[] ranges = new long[in.readInt()];
            for (int i = 0; i < ranges.length; i++) {
                ranges[i] = in.readLong();
            }
            accesses.add(new Touch(origin, kind, known < 0 ? sites.getLast() : sites.get(known), ranges, false));
        }
        return accesses;
    }

    @Override
    public String toString() {
        return kind.noun + " by rank " + origin + " at " + site;
    }
}
