package dev.oriel.group;

import dev.oriel.Settings;
import dev.oriel.settings.Setting;
import java.util.concurrent.TimeUnit;

/**
 * How patient a rank is.
 *
 * @param failureNanos how long another rank may be silent; {@link Long#MAX_VALUE} to suspect no one
 * @param connectNanos how long this rank may lack the means for a link
 */
public record Timeouts(long failureNanos, long connectNanos) {
    public static Timeouts of(Settings settings) {
        return new Timeouts(
                Setting.FAILURE_TIMEOUT
                        .in(settings)
                        .map(TimeUnit.NANOSECONDS::convert)
                        .orElse(Long.MAX_VALUE),
                TimeUnit.NANOSECONDS.convert(Setting.CONNECT_TIMEOUT.in(settings)));
    }

    boolean suspectsSilence() {
        return failureNanos != Long.MAX_VALUE;
    }

    /** After this much silence, witnesses are asked to listen too, so that they have an answer when it is needed. */
    long doubtNanos() {
        return failureNanos / 5;
    }

    /** After this much silence, a witness says that it hears nothing either. */
    long witnessNanos() {
        return failureNanos / 2;
    }
}
