package dev.oriel.group;

import dev.oriel.progress.Engine;
import dev.oriel.wire.Channel;
import dev.oriel.wire.RecordType;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * Measures how long ranks leave this one without an answer. A rank asks its predecessor on the ring for an echo all the
 * time, and any other after it has written to it; so a link that drops traffic either way is found, and an idle one
 * costs nothing.
 */
final class Heartbeats {
    private static final long LONGEST_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int GAPS_OFF_THE_RING = 4;

    private static final class Watch {
        boolean awaitsEcho;
        /** Whether the rank is asked in this tick even if nothing was written to it. */
        boolean wanted;

        long sinceAskedNanos = Long.MAX_VALUE / 2;
        long silentNanos;
        long shortNanos;
    }

    private final Engine engine;
    private final Membership membership;
    private final Verdicts verdicts;
    private final Timeouts timeouts;
    private final long gapNanos;
    private final Int2ObjectHashMap<Watch> watches = new Int2ObjectHashMap<>();

    Heartbeats(Contexts contexts, Verdicts verdicts, Timeouts timeouts) {
        engine = contexts.engine();
        membership = contexts.membership();
        this.verdicts = verdicts;
        this.timeouts = timeouts;
        gapNanos = Math.min(timeouts.failureNanos() / 20, LONGEST_GAP_NANOS);
    }

    /** For how long the rank has owed an echo and sent nothing at all. */
    long silentNanos(int rank) {
        Watch watch = watches.get(rank);
        return watch == null || engine.channels().to(rank).heard ? 0 : watch.silentNanos;
    }

    /** Has the rank asked for an echo with the next tick, unless it has just been. */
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
        for (int i = 0; i < channels.size() && !engine.isStopped(); i++) {
            Channel channel = channels.get(i);
            if (channel.rank() != engine.rank() && !membership.isDead(channel.rank())) {
                tick(channel, watchOf(channel), elapsedNanos);
            }
        }
    }

    /** Neighbours fall silent together with their host, so behind a run of silent ranks as many again are watched. */
    private void watchPredecessors() {
        int rank = membership.livingBefore(engine.rank());
        int more = 1;
        if (rank != engine.rank() && silentNanos(rank) >= timeouts.doubtNanos()) {
            for (more = 0; rank != engine.rank() && silentNanos(rank) > 0; rank = membership.livingBefore(rank)) {
                more++;
            }
        }
        for (; more > 0 && rank != engine.rank(); more--, rank = membership.livingBefore(rank)) {
            watch(rank);
        }
    }

    private void tick(Channel channel, Watch watch, long elapsedNanos) {
        watch.shortNanos = channel.shortage() == null ? 0 : watch.shortNanos + elapsedNanos;
        if (watch.shortNanos > 0) {
            verdicts.onShortage(channel, watch.shortNanos);
        }
        watch.sinceAskedNanos += elapsedNanos;
        if (watch.awaitsEcho) {
            watch.silentNanos = channel.heard ? 0 : watch.silentNanos + elapsedNanos;
        } else if (timeouts.suspectsSilence() && isDue(channel, watch)) {
            watch.awaitsEcho = true;
            watch.sinceAskedNanos = 0;
            channel.written = false;
            send(channel, RecordType.HEARTBEAT);
        }
        channel.heard = false;
        watch.wanted = false;
        if (watch.silentNanos >= timeouts.doubtNanos()) {
            verdicts.onSilence(channel.rank());
        }
    }

    private boolean isDue(Channel channel, Watch watch) {
        return watch.wanted
                ? watch.sinceAskedNanos >= gapNanos
                : channel.written && watch.sinceAskedNanos >= GAPS_OFF_THE_RING * gapNanos;
    }

    /** These two need no confirming, or they would keep each other going. */
    private static void send(Channel channel, RecordType type) {
        boolean written = channel.written;
        channel.newRecord(type, 0).append();
        channel.written = written;
    }

    private Watch watchOf(Channel channel) {
        Watch watch = watches.get(channel.rank());
        if (watch == null) {
            watch = new Watch();
            watches.put(channel.rank(), watch);
        }
        return watch;
    }
}
