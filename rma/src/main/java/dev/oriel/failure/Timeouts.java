package dev.oriel.failure;

import dev.oriel.Settings;
import dev.oriel.settings.Setting;
import java.time.Duration;

/**
 * The timeouts that decide when a rank is dead.
 *
 * @param failureNanos how long another rank may be silent; {@link Long#MAX_VALUE} to suspect no one
 * @param connectNanos how long a link may wait for a descriptor or for memory before this rank stops
 */
public record Timeouts(long failureNanos, long connectNanos) {
    public static Timeouts of(Settings settings) {
        return new Timeouts(
                Setting.FAILURE_TIMEOUT.in(settings).map(Duration::toNanos).orElse(Long.MAX_VALUE),
                Setting.CONNECT_TIMEOUT.in(settings).toNanos());
    }

    boolean suspectsSilence() {
        return failureNanos != Long.MAX_VALUE;
    }

    /** After this much silence, witnesses are asked to listen too, so that they have an answer when it is needed. */
    long suspicionNanos() {
        return failureNanos / 5;
    }

    /** After this much silence, a witness says that it hears nothing either. */
    long witnessNanos() {
        return failureNanos / 2;
    }
}
