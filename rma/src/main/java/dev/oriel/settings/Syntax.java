package dev.oriel.settings;

import dev.oriel.Route;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses values as people type them. Each refusal is an {@link IllegalArgumentException} that says what is wanted. */
public final class Syntax {
    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,19}(?:\\.\\d{1,9})?)\\s*([a-z]*)");
    private static final Pattern BYTE_UNIT = Pattern.compile("(?:([kmgt])i?)?(?:b|bytes?)?");
    private static final Pattern HOST = Pattern.compile("([1-9]\\d{0,5})\\s*(:\\s*tcp)?");
    private static final Duration LONGEST = Duration.ofDays(365);

    private Syntax() {}

    /** Parses a size such as {@code 4096}, {@code 64k} or {@code 1.5 MiB}. Units are powers of 1024. */
    public static long bytes(String text, long most) {
        Matcher quantity = QUANTITY.matcher(plain(text));
        Matcher unit = BYTE_UNIT.matcher(quantity.matches() ? quantity.group(2) : "?");
        if (!unit.matches()) {
            throw wanted("a size such as 4096, 64k or 4MiB");
        }
        int power = unit.group(1) == null ? 0 : "kmgt".indexOf(unit.group(1)) + 1;
        // Exact up to 8 PiB. Merely loading BigDecimal computes large powers, which would slow every rank's start.
        double bytes = Math.scalb(Double.parseDouble(quantity.group(1)), 10 * power);
        if (bytes > (double) most) {
            throw wanted("at most " + most + " bytes");
        }
        return (long) bytes;
    }

    /** Parses a time such as {@code 500ms}, {@code 60 s} or {@code 2min}. A bare number is seconds. */
    public static Duration duration(String text) {
        Matcher quantity = QUANTITY.matcher(plain(text));
        long unitMillis = switch (quantity.matches() ? quantity.group(2) : "?") {
            case "ms", "msec", "millis", "millisecond", "milliseconds" -> 1;
            case "", "s", "sec", "secs", "second", "seconds" -> 1000;
            case "m", "min", "mins", "minute", "minutes" -> 60_000;
            case "h", "hour", "hours" -> 3_600_000;
            default -> throw wanted("a time such as 500ms, 60s or 2min");
        };
        double millis = Double.parseDouble(quantity.group(1)) * (double) unitMillis;
        if (millis < 1 || millis > LONGEST.toMillis()) {
            throw wanted("a time from 1ms to a year");
        }
        return Duration.ofMillis(Math.round(millis));
    }

    static Optional<Duration> durationOrOff(String text) {
        return isOneOf(text, "off", "none", "never", "0", "0s") ? Optional.empty() : Optional.of(duration(text));
    }

    static boolean flag(String text) {
        if (!isOneOf(text, "true", "yes", "on", "1", "false", "no", "off", "0")) {
            throw wanted("true or false");
        }
        return isOneOf(text, "true", "yes", "on", "1");
    }

    static Optional<Boolean> flagOrAuto(String text) {
        return isOneOf(text, "auto") ? Optional.empty() : Optional.of(flag(text));
    }

    static OptionalInt mtuOrAuto(String text) {
        if (isOneOf(text, "auto")) {
            return OptionalInt.empty();
        }
        long bytes = bytes(text, Long.MAX_VALUE);
        if (bytes < 256 || bytes > 4096 || Long.bitCount(bytes) != 1) {
            throw wanted(
                    "256, 512, 1024, 2048 or 4096; an Ethernet MTU of 1500 holds 1024, and one of 9000 holds 4096");
        }
        return OptionalInt.of((int) bytes);
    }

    static Optional<Route> route(String text) {
        return switch (plain(text)) {
            case "auto" -> Optional.empty();
            case "shm" -> Optional.of(Route.SHARED_MEMORY);
            case "rdma" -> Optional.of(Route.RDMA);
            case "tcp" -> Optional.of(Route.TCP);
            default -> throw wanted("auto, shm, rdma or tcp");
        };
    }

    static List<VirtualHost> virtualHosts(String text) {
        if (isOneOf(text, "none")) {
            return List.of();
        }
        return items(plain(text)).map(Syntax::virtualHost).toList();
    }

    private static VirtualHost virtualHost(String text) {
        Matcher host = HOST.matcher(text);
        if (!host.matches()) {
            throw wanted("each host's number of ranks, with :tcp for a host without a NIC, as in 2,1,1:tcp");
        }
        return new VirtualHost(Integer.parseInt(host.group(1)), host.group(2) == null);
    }

    static List<String> names(String text) {
        return isOneOf(text, "auto")
                ? List.of()
                : items(text).filter(name -> !name.isEmpty()).toList();
    }

    static Optional<String> nameOrAuto(String text) {
        return isOneOf(text, "auto") ? Optional.empty() : Optional.of(text.strip());
    }

    static OptionalInt numberOrAuto(String text, int least, int most) {
        return isOneOf(text, "auto") ? OptionalInt.empty() : OptionalInt.of(number(text, least, most));
    }

    static int number(String text, int least, int most) {
        int number = plain(text).matches("\\d{1,9}") ? Integer.parseInt(plain(text)) : -1;
        if (number < least || number > most) {
            throw wanted("a whole number from " + least + " to " + most);
        }
        return number;
    }

    private static Stream<String> items(String text) {
        return Arrays.stream(text.split(",", -1)).map(String::strip);
    }

    private static boolean isOneOf(String text, String... words) {
        return List.of(words).contains(plain(text));
    }

    private static String plain(String text) {
        return text.strip().toLowerCase(Locale.ROOT);
    }

    private static IllegalArgumentException wanted(String what) {
        return new IllegalArgumentException("expected " + what);
    }

    /** A folder's name keeps its letter case. A folder that is called off can be given as {@code ./off}. */
    static Optional<Path> folderOrOff(String text) {
        return isOneOf(text, "", "off", "false", "no", "none") ? Optional.empty() : Optional.of(Path.of(text.strip()));
    }
}
