package dev.oriel.profile;

import dev.oriel.group.Contexts;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One rank's measurements. Times count from the job's start, on rank 0's clock.
 *
 * @param nanosInOriel the time in which at least one of its threads was in a call
 * @param closedAt the line that closed the world, or empty if the rank has not come so far
 * @param bytesTo by rank, what this one sent or put; and {@code bytesFrom} what it fetched
 * @param events the longest calls
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RankProfile(
        int rank,
        long endNanos,
        long nanosInOriel,
        String closedAt,
        List<Row> rows,
        long[] bytesTo,
        long[] bytesFrom,
        List<Event> events) {
    private static final int MAGIC = 0x4F50_0002;

    /**
     * The totals of one kind of call at one source line.
     *
     * @param waitedNanos keyed by the rank that was waited for
     */
    record Row(
            String line,
            String call,
            boolean isCollective,
            long count,
            long bytes,
            long nanos,
            Map<Integer, Long> waitedNanos) {}

    /** @param row an index into the rows */
    record Event(int row, long thread, long startNanos, long nanos, long bytes) {}

    int ranks() {
        return bytesTo.length;
    }

    /** The time of all calls, summed over the rank's threads. */
    long nanosOfCalls() {
        return rows.stream().mapToLong(Row::nanos).sum();
    }

    void write(DataOutput out) throws IOException {
        out.writeInt(MAGIC);
        out.writeInt(rank);
        writeAll(out, endNanos, nanosInOriel);
        out.writeUTF(closedAt);
        out.writeInt(rows.size());
        for (Row row : rows) {
            out.writeUTF(row.line);
            out.writeUTF(row.call);
            out.writeBoolean(row.isCollective);
            writeAll(out, row.count, row.bytes, row.nanos, row.waitedNanos.size());
            for (var waited : row.waitedNanos.entrySet()) {
                writeAll(out, waited.getKey(), waited.getValue());
            }
        }
        out.writeInt(ranks());
        writeAll(out, bytesTo);
        writeAll(out, bytesFrom);
        out.writeInt(events.size());
        for (Event event : events) {
            writeAll(out, event.row, event.thread, event.startNanos, event.nanos, event.bytes);
        }
    }

    static RankProfile read(DataInput in) throws IOException {
        if (in.readInt() != MAGIC) {
            throw new IOException("it is not a rank's profile from this version of Oriel");
        }
        int rank = in.readInt();
        long endNanos = in.readLong();
        long nanosInOriel = in.readLong();
        String closedAt = in.readUTF();
        List<Row> rows = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            Row row = new Row(
                    in.readUTF(),
                    in.readUTF(),
                    in.readBoolean(),
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    new HashMap<>());
            for (long waits = in.readLong(); waits > 0; waits--) {
                row.waitedNanos.put((int) in.readLong(), in.readLong());
            }
            rows.add(row);
        }
        int ranks = in.readInt();
        if (rank < 0 || rank >= ranks || ranks > Contexts.MAX_RANKS) {
            throw new IOException("it is damaged");
        }
        RankProfile profile = new RankProfile(
                rank,
                endNanos,
                nanosInOriel,
                closedAt,
                rows,
                readAll(in, ranks),
                readAll(in, ranks),
                new ArrayList<>());
        for (int left = in.readInt(); left > 0; left--) {
            profile.events.add(
                    new Event((int) in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong()));
        }
        return profile;
    }

    private static void writeAll(DataOutput out, long... values) throws IOException {
        for (long value : values) {
            out.writeLong(value);
        }
    }

    private static long[] readAll(DataInput in, int count) throws IOException {
        long[] values = new long[count];
        for (int i = 0; i < count; i++) {
            values[i] = in.readLong();
        }
        return values;
    }
}
