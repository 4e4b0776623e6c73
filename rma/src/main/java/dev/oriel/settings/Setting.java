package dev.oriel.settings;

import dev.oriel.Route;
import dev.oriel.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A setting and how its text becomes a value. */
public record Setting<T>(String name, String defaultText, Function<String, T> parser, String description) {
    private static final Pattern SEPARATORS = Pattern.compile("[-_.\\s]");

    public static final int MAX_EAGER_BYTES = 128 * 1024;

    public static final Setting<Optional<Route>> TRANSPORT = new Setting<>(
            "transport", "auto", Syntax::route, "auto, or shm, rdma or tcp to use that one between all ranks");
    public static final Setting<List<VirtualHost>> VIRTUAL_HOSTS = new Setting<>(
            "virtual-hosts", "none", Syntax::virtualHosts, "Treats the ranks as several hosts, as in 2,1,1:tcp");
    public static final Setting<Optional<Duration>> FAILURE_TIMEOUT = new Setting<>(
            "failure-timeout", "60s", Syntax::durationOrOff, "The silence after which a rank counts as dead, or off");
    public static final Setting<Duration> CONNECT_TIMEOUT =
            new Setting<>("connect-timeout", "30s", Syntax::duration, "How long a connection may take to open");
    public static final Setting<Boolean> CHECK =
            new Setting<>("check", "false", Syntax::flag, "Reports races and deadlocks, and fails the job for them");
    public static final Setting<Optional<Path>> PROFILE =
            new Setting<>("profile", "off", Syntax::folderOrOff, "The folder for a profile of the job's calls, or off");
    public static final Setting<Long> EAGER_LIMIT = new Setting<>(
            "eager-limit",
            "16KiB",
            text -> Syntax.bytes(text, MAX_EAGER_BYTES),
            "The largest message that is sent before its receive is posted, up to 128KiB");
    public static final Setting<List<String>> INTERFACE = new Setting<>(
            "interface", "auto", Syntax::names, "The interfaces or subnets for TCP, as in ib0,10.1.0.0/16");
    public static final Setting<Long> TCP_ZERO_COPY = new Setting<>(
            "tcp-zero-copy",
            "128KiB",
            text -> Syntax.bytes(text, 4 << 20),
            "The smallest block that TCP moves without a copy, up to 4MiB");
    public static final Setting<List<String>> RDMA_DEVICE = new Setting<>(
            "rdma-device", "auto", Syntax::names, "The verbs devices to choose from, as in mlx5_0,mlx5_2");
    public static final Setting<OptionalInt> RDMA_PORT =
            new Setting<>("rdma-port", "auto", text -> Syntax.numberOrAuto(text, 1, 255), "The device's port, from 1");
    public static final Setting<OptionalInt> RDMA_GID_INDEX = new Setting<>(
            "rdma-gid-index", "auto", text -> Syntax.numberOrAuto(text, 0, 255), "The entry of the port's GID table");
    public static final Setting<OptionalInt> RDMA_PKEY_INDEX = new Setting<>(
            "rdma-pkey-index", "auto", text -> Syntax.numberOrAuto(text, 0, 65535), "The InfiniBand partition's index");
    public static final Setting<Integer> RDMA_SERVICE_LEVEL =
            new Setting<>("rdma-service-level", "0", text -> Syntax.number(text, 0, 15), "The service level");
    public static final Setting<OptionalInt> RDMA_TRAFFIC_CLASS = new Setting<>(
            "rdma-traffic-class", "auto", text -> Syntax.numberOrAuto(text, 0, 255), "The RoCE traffic class");
    public static final Setting<OptionalInt> RDMA_MTU = new Setting<>(
            "rdma-mtu", "auto", Syntax::mtuOrAuto, "The largest packet, if the switches allow less than the port");
    public static final Setting<Duration> RDMA_TIMEOUT = new Setting<>(
            "rdma-timeout", "1s", Syntax::duration, "How long the NIC waits before it sends a packet again");
    public static final Setting<Integer> RDMA_RETRIES = new Setting<>(
            "rdma-retries",
            "6",
            text -> Syntax.number(text, 0, 7),
            "How often the NIC resends a packet before the link is lost, up to 7");
    public static final Setting<Optional<Boolean>> RDMA_RELAXED_ORDERING = new Setting<>(
            "rdma-relaxed-ordering",
            "auto",
            Syntax::flagOrAuto,
            "Lets the NIC's writes cross the PCIe bus in any order");
    public static final Setting<Optional<String>> PMIX_LIBRARY =
            new Setting<>("pmix-library", "auto", Syntax::nameOrAuto, "The path of the site's libpmix");

    public static final List<Setting<?>> ALL = List.of(
            TRANSPORT,
            VIRTUAL_HOSTS,
            FAILURE_TIMEOUT,
            CONNECT_TIMEOUT,
            CHECK,
            PROFILE,
            EAGER_LIMIT,
            INTERFACE,
            TCP_ZERO_COPY,
            RDMA_DEVICE,
            RDMA_PORT,
            RDMA_GID_INDEX,
            RDMA_PKEY_INDEX,
            RDMA_SERVICE_LEVEL,
            RDMA_TRAFFIC_CLASS,
            RDMA_MTU,
            RDMA_TIMEOUT,
            RDMA_RETRIES,
            RDMA_RELAXED_ORDERING,
            PMIX_LIBRARY);

    /** Finds a setting by any spelling of its name: {@code ORIEL_RDMA_PORT}, {@code oriel.rdma.port}, and so on. */
    public static Setting<?> named(String name) {
        String wanted = letters(name).replaceFirst("^oriel", "");
        for (Setting<?> setting : ALL) {
            if (letters(setting.name).equals(wanted)) {
                return setting;
            }
        }
        Setting<?> nearest =
                Collections.min(ALL, Comparator.comparingInt(setting -> editDistance(letters(setting.name), wanted)));
        throw new IllegalArgumentException(
                "unknown setting %s; the nearest is %s (%s)".formatted(name.strip(), nearest.name, nearest.variable()));
    }

    public T in(Settings settings) {
        return parser.apply(settings.get(name));
    }

    /** The name of the environment variable. */
    public String variable() {
        return "ORIEL_" + name.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    private static String letters(String name) {
        return SEPARATORS.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
    }

    private static int editDistance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
