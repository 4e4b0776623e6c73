package dev.oriel.failure;

import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.RecordType;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * Measures how long ranks leave this one without an answer. A rank keeps sending heartbeats to its predecessor on the
 * ring of all ranks, and sends one to any other rank after it has written to it. Each asks for an echo. So a link that
 * drops traffic either way is found, and an idle one costs nothing. Time in which a rank is known to be running does
 * not count, since its JVM may only have paused.
 */
final class Heartbeats {
    private static final long LONGEST_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int GAPS_BETWEEN_NON_NEIGHBOURS = 4;

    /** A silent rank's process is looked at this often, so that a running one is recognised before it is suspected. */
    private static final int LOOKS_PER_TIMEOUT = 20;

    private static final class Watch {
        boolean awaitsEcho;
        /** Whether the rank is asked in this tick even if nothing was written to it. */
        boolean wanted;

        long sinceAskedNanos = Long.MAX_VALUE / 2;
        long silentNanos;
        long sinceLookNanos;
        long shortageNanos;
        Vitals.State state = Vitals.State.UNKNOWN;
    }

    private final Engine engine;
    private final Membership membership;
    private final Verdicts verdicts;
    private final Timeouts timeouts;
    private final Vitals vitals;
    private final long gapNanos;
    private final Int2ObjectHashMap<Watch> watches = new Int2ObjectHashMap<>();

    Heartbeats(Engine engine, Membership membership, Verdicts verdicts, Timeouts timeouts, Vitals vitals) {
        this.engine = engine;
        this.membership = membership;
        this.verdicts = verdicts;
        this.timeouts = timeouts;
        this.vitals = vitals;
        gapNanos = Math.min(timeouts.failureNanos() / 20, LONGEST_GAP_NANOS);
    }

    /** For how long the rank has owed an echo and sent nothing at all. */
    long silentNanos(int rank) {
        Watch watch = watches.get(rank);
        return watch == null || engine.channels().to(rank).heard ? 0 : watch.silentNanos;
    }

    /** Whether a silent rank was seen to be suspended at the last look. */
    boolean isSuspended(int rank) {
        return watchOf(engine.channels().to(rank)).state == Vitals.State.SUSPENDED;
    }

    /** Makes the next tick send the rank a heartbeat, unless it has just been sent one. */
    void watch(int rank) {
        watchOf(engine.channels().to(rank)).wanted = true;
    }

    void onHeartbeat(Channel channel) {
        send(channel, RecordType.ECHO);
    }

    void onEcho(Channel channel) {
        Watch watch = watchOf(channel);
        watch.awaitsEcho = false;
        watch.silentNanos = 0;
    }

    void tick(long elapsedNanos) {
        if (timeouts.suspectsSilence()) {
            watchPredecessors();
        }
        List<Channel> channels = engine.channels().all();
        for (int i = 0; i < channels.size() && !engine.isHalted(); i++) {
            Channel channel = channels.get(i);
            if (channel.rank() != engine.rank() && !membership.isDead(channel.rank())) {
                tick(channel, watchOf(channel), elapsedNanos);
            }
        }
    }

    /** The ranks of a host fall silent together. So if n predecessors are silent, the n before them are watched too. */
    private void watchPredecessors() {
        int rank = membership.livingBefore(engine.rank());
        int more = 1;
        if (rank != engine.rank() && silentNanos(rank) >= timeouts.suspicionNanos()) {
            for (more = 0; rank != engine.rank() && silentNanos(rank) > 0; rank = membership.livingBefore(rank)) {
                more++;
            }
        }
        for (; more > 0 && rank != engine.rank(); more--, rank = membership.livingBefore(rank)) {
            watch(rank);
        }
    }

    private void tick(Channel channel, Watch watch, long elapsedNanos) {
        watch.shortageNanos = channel.shortage() == null ? 0 : watch.shortageNanos + elapsedNanos;
        if (watch.shortageNanos > 0) {
            verdicts.onShortage(channel, watch.shortageNanos);
        }
        watch.sinceAskedNanos += elapsedNanos;
        if (watch.awaitsEcho) {
            watch.silentNanos = channel.heard ? 0 : watch.silentNanos + elapsedNanos;
            excuseIfRunning(channel.rank(), watch, elapsedNanos);
        } else if (timeouts.suspectsSilence() && isDue(channel, watch)) {
            watch.awaitsEcho = true;
            watch.sinceAskedNanos = 0;
            channel.written = false;
            send(channel, RecordType.HEARTBEAT);
        }
        channel.heard = false;
        watch.wanted = false;
        if (watch.silentNanos >= timeouts.suspicionNanos()) {
            verdicts.onSilence(channel.rank());
        }
    }

    private void excuseIfRunning(int rank, Watch watch, long elapsedNanos) {
        watch.sinceLookNanos = Math.min(watch.sinceLookNanos + elapsedNanos, watch.silentNanos);
        if (watch.sinceLookNanos >= timeouts.failureNanos() / LOOKS_PER_TIMEOUT) {
            watch.sinceLookNanos = 0;
            watch.state = vitals.stateOf(rank);
            if (watch.state == Vitals.State.RUNNING) {
                watch.silentNanos = 0;
            }
        }
    }

    /** A link that is still opening is watched too, or it would time out on a rank that has only paused. */
    private boolean isDue(Channel channel, Watch watch) {
        return watch.wanted || (!channel.isConnected() && channel.shortage() == null)
                ? watch.sinceAskedNanos >= gapNanos
                : channel.written && watch.sinceAskedNanos >= GAPS_BETWEEN_NON_NEIGHBOURS * gapNanos;
    }

    /** Heartbeats and echoes do not count as writes, or each would cause another heartbeat. */
    private static void send(Channel channel, RecordType type) {
        boolean written = channel.written;
        channel.newRecord(type, 0).append();
        channel.written = written;
    }

    private Watch watchOf(Channel channel) {
        return watches.computeIfAbsent(channel.rank(), _ -> new Watch());
    }
}
