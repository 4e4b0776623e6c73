package dev.oriel.ffm.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks that memory is available before it is taken. Otherwise the kernel would kill the process for lack of it. */
public final class HostMemory {
    /** Smaller requests are not worth reading a dozen files for. */
    public static final long MIN_CHECKED_BYTES = 16 << 20;

    private record Hierarchy(String line, String mount, String limit, String usage, String statPrefix) {}

    private static final List<Hierarchy> CGROUPS = List.of(
            new Hierarchy("0::", "/sys/fs/cgroup", "memory.max", "memory.current", ""),
            new Hierarchy(
                    "\\d+:memory:",
                    "/sys/fs/cgroup/memory",
                    "memory.limit_in_bytes",
                    "memory.usage_in_bytes",
                    "total_"));

    /** A field, so that a test can stand in for a host that it must not fill. */
    static volatile LongSupplier availableBytes =
            () -> 1024 * number(Path.of("/proc/meminfo"), "MemAvailable:\\s+").orElse(Long.MAX_VALUE / 1024);

    private HostMemory() {}

    /** Throws {@link ShortageException} unless the host and this process's control groups have the room. */
    public static void requireAvailable(long hostBytes, long ownBytes) {
        if (hostBytes < MIN_CHECKED_BYTES) {
            return;
        }
        long available = availableBytes.getAsLong();
        if (hostBytes > available) {
            throw new ShortageException(
                    "%d bytes of memory are needed on this host, and %d are available (MemAvailable). Ask for less, or use more hosts"
                            .formatted(hostBytes, available),
                    null);
        }
        String groups = read(Path.of("/proc/self/cgroup"));
        for (Hierarchy hierarchy : CGROUPS) {
            Matcher own = Pattern.compile("(?m)^" + hierarchy.line() + "(.*)$").matcher(groups);
            Path group = own.find() ? Path.of(hierarchy.mount(), own.group(1)) : null;
            // A rank's own group may hold it alone; those above hold the host's other ranks too.
            for (long bytes = ownBytes; group != null && group.startsWith(hierarchy.mount()); bytes = hostBytes) {
                requireRoomIn(group, hierarchy, holdsOthers(group) ? hostBytes : bytes);
                group = group.getParent();
            }
        }
    }

    private static boolean holdsOthers(Path group) {
        return read(group.resolve("cgroup.procs")).lines().count() > 1;
    }

    private static void requireRoomIn(Path group, Hierarchy hierarchy, long bytes) {
        Path limitFile = group.resolve(hierarchy.limit());
        long limit = number(limitFile, "").orElse(Long.MAX_VALUE);
        Path stat = group.resolve("memory.stat");
        long cache = number(stat, hierarchy.statPrefix() + "inactive_file ").orElse(0)
                + number(stat, hierarchy.statPrefix() + "active_file ").orElse(0);
        long room =
                limit - Math.max(0, number(group.resolve(hierarchy.usage()), "").orElse(0) - cache);
        if (bytes > room) {
            throw new ShortageException(
                    "%d bytes of memory are needed, and the limit in %s leaves %d. Ask for less, or raise the limit (Slurm: --mem)"
                            .formatted(bytes, limitFile, room),
                    null);
        }
    }

    private static OptionalLong number(Path file, String label) {
        Matcher number = Pattern.compile("(?m)^" + label + "(\\d{1,18})\\b").matcher(read(file));
        return number.find() ? OptionalLong.of(Long.parseLong(number.group(1))) : OptionalLong.empty();
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException noSuchLimit) {
            return "";
        }
    }
}
