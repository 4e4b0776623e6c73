package dev.oriel.profile;

import dev.oriel.watch.Call;
import dev.oriel.watch.Scope;
import dev.oriel.watch.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What one rank has measured so far. Its memory grows with the program's lines, not with its calls. */
final class Recorder {
    /** The most events that the whole job keeps. Each takes about 110 bytes of the trace. */
    private static final int MAX_EVENTS = 200_000;

    private static final int MIN_EVENTS_PER_RANK = 16;

    /** A call under way. Only its own thread adds to it. */
    static final class ActiveCall {
        final Call call;
        final long startNanos;
        final long thread = Thread.currentThread().threadId();
        final Map<Integer, Long> waitedNanos = new ConcurrentHashMap<>(0);

        ActiveCall(Call call, long startNanos) {
            this.call = call;
            this.startNanos = startNanos;
        }
    }

    private static final class Sum {
        final int index;
        final Site site;
        final String name;
        final boolean isCollective;
        final Map<Integer, Long> waitedNanos = new HashMap<>();
        long count;
        long bytes;
        long nanos;

        Sum(int index, Call call) {
            this.index = index;
            site = call.site();
            name = call.name;
            isCollective = !call.isAsync
                    && (call.kind == Call.Kind.COLLECTIVE
                            || call.kind == Call.Kind.FENCE
                            || call.kind == Call.Kind.FREE);
        }
    }

    private final int rank;
    private final int maxEvents;
    private final long[] bytesTo;
    private final long[] bytesFrom;
    private final List<Sum> sums = new ArrayList<>();
    private final IdentityHashMap<Site, Map<String, Sum>> bySite = new IdentityHashMap<>();
    private final Set<ActiveCall> open = new HashSet<>();
    /** The shortest call comes first, since it is the one to drop for a longer one. */
    private final PriorityQueue<RankProfile.Event> events =
            new PriorityQueue<>(Comparator.comparingLong(RankProfile.Event::nanos));

    /** The time in which at least one call was under way, up to {@link #countedUntilNanos}. */
    private long nanosInOriel;

    private long countedUntilNanos;

    Recorder(int rank, int ranks) {
        this.rank = rank;
        maxEvents = Math.max(MIN_EVENTS_PER_RANK, MAX_EVENTS / ranks);
        bytesTo = new long[ranks];
        bytesFrom = new long[ranks];
    }

    synchronized void begin(ActiveCall call) {
        countUntil(call.startNanos);
        open.add(call);
    }

    /** @param succeeded whether the call's data has moved */
    synchronized void end(ActiveCall ended, long endNanos, boolean succeeded, long receivedBytes) {
        countUntil(endNanos);
        open.remove(ended);
        long nanos = endNanos - ended.startNanos;
        long bytes = succeeded ? countTraffic(ended.call) + receivedBytes : 0;
        Sum sum = sumOf(ended.call);
        sum.count++;
        sum.bytes += bytes;
        sum.nanos += nanos;
        ended.waitedNanos.forEach((other, waited) -> sum.waitedNanos.merge(other, waited, Long::sum));
        if (events.size() < maxEvents || nanos > events.element().nanos()) {
            events.add(new RankProfile.Event(sum.index, ended.thread, ended.startNanos, nanos, bytes));
        }
        if (events.size() > maxEvents) {
            events.remove();
        }
    }

    /** Calls that are still running are counted up to now, since in a job that hangs they matter most. */
    synchronized RankProfile snapshot(long nowNanos, String closedAt) {
        countUntil(nowNanos);
        List<RankProfile.Event> all = new ArrayList<>(events);
        open.forEach(call -> all.add(new RankProfile.Event(
                sumOf(call.call).index, call.thread, call.startNanos, Math.max(0, nowNanos - call.startNanos), 0)));
        List<RankProfile.Event> unfinished = all.subList(events.size(), all.size());
        List<RankProfile.Row> rows = new ArrayList<>();
        sums.forEach(sum -> {
            LongSummaryStatistics more = unfinished.stream()
                    .filter(event -> event.row() == sum.index)
                    .mapToLong(RankProfile.Event::nanos)
                    .summaryStatistics();
            String entry = sum.site.entry();
            rows.add(new RankProfile.Row(
                    sum.site.line(),
                    entry.isEmpty() || entry.equals(sum.name) ? sum.name : entry + ": " + sum.name,
                    sum.isCollective,
                    sum.count + more.getCount(),
                    sum.bytes,
                    sum.nanos + more.getSum(),
                    Map.copyOf(sum.waitedNanos)));
        });
        return new RankProfile(
                rank,
                Math.max(nowNanos, countedUntilNanos),
                nanosInOriel,
                closedAt,
                rows,
                bytesTo.clone(),
                bytesFrom.clone(),
                all);
    }

    /** Threads read the clock before they come here, so their times may arrive out of order. */
    private void countUntil(long nanos) {
        if (nanos > countedUntilNanos) {
            nanosInOriel += open.isEmpty() ? 0 : nanos - countedUntilNanos;
            countedUntilNanos = nanos;
        }
    }

    private Sum sumOf(Call call) {
        Map<String, Sum> byName = bySite.computeIfAbsent(call.site(), _ -> new HashMap<>());
        Sum sum = byName.get(call.name);
        if (sum == null) {
            sum = new Sum(sums.size(), call);
            sums.add(sum);
            byName.put(call.name, sum);
        }
        return sum;
    }

    /** Returns the bytes that the call has moved or combined. */
    private long countTraffic(Call call) {
        Scope scope = call.scope;
        if (call.peer == Call.ALL && call.kind == Call.Kind.COLLECTIVE) {
            long total = 0;
            for (int member = 0; scope.has(member); member++) {
                long bytes = call.bytesByMember == null ? call.bytes : call.bytesByMember[member];
                // It does not send its own share.
                bytes = member == scope.members.rank() ? 0 : bytes;
                bytesTo[scope.rankInJob(member)] += bytes;
                total += bytes;
            }
            return total;
        }
        if (scope.has(call.peer) && call.bytes > 0) {
            (call.kind == Call.Kind.GET ? bytesFrom : bytesTo)[scope.rankInJob(call.peer)] += call.bytes;
        }
        return scope.has(call.peer) || call.kind == Call.Kind.COLLECTIVE ? call.bytes : 0;
    }
}
