package dev.oriel.launcher;

import dev.oriel.Communicator;
import dev.oriel.Settings;
import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.profile.ProfileFolder;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that starts ranks. */
final class RankOptions {
    /** The settings that the launcher must know of too, even if they are given as flags for the ranks' JVMs. */
    private static final Pattern WATCHER_PROPERTY = Pattern.compile("(?i)-D(oriel\\.(?:check|profile))=(.*)");

    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "auto, or shm, rdma or tcp to use that one between all ranks.")
    private @Nullable String transport;

    @Option(
            names = "--virtual-hosts",
            paramLabel = "LIST",
            description = "Treats the ranks as several hosts: 2,1,1:tcp is three, the last without an RDMA NIC.")
    private @Nullable String virtualHosts;

    @Option(names = "--check", description = "Reports races and deadlocks, and fails the job for them.")
    private boolean check;

    @Option(
            names = "--profile",
            paramLabel = "FOLDER",
            description = "Times the calls: a table on standard error, and profile.html and trace.json in the folder.")
    private @Nullable String profile;

    @Option(
            names = "--ranks-per-host",
            paramLabel = "N",
            description = "How many JVMs share a host's memory, if the cluster's launcher does not say.")
    private @Nullable Integer ranksPerHost;

    @Option(names = "-J", paramLabel = "FLAG", description = "A flag for each rank's JVM, as in -J-Xmx2g. Repeatable.")
    private List<String> jvmFlags = new ArrayList<>();

    /**
     * The JVM flags that carry these options.
     *
     * @throws IllegalArgumentException if an option or a setting in the environment is wrong, so that it is said once
     */
    List<String> toJvmFlags() {
        List<String> flags = new ArrayList<>();
        Path library = ClassPath.locationOf(Communicator.class);
        // Only a jar can be an agent, and an IDE runs the classes from a folder.
        if (Setting.CHECK.in(settings()) && ClassPath.isJar(library)) {
            flags.add("-javaagent:" + library);
        }
        for (String flag : jvmFlags) {
            if (!flag.startsWith("-")) {
                throw new IllegalArgumentException("-J takes a JVM flag such as -Xmx2g, not '" + flag + "'");
            }
            flags.add(flag);
        }
        given().forEach((setting, value) -> flags.add("-Doriel." + setting.name() + "=" + value));
        return flags;
    }

    /** Like {@link #toJvmFlags()}, for a job whose size is known. */
    List<String> toJvmFlags(int ranks) {
        VirtualHost.requireAllPlaced(Setting.VIRTUAL_HOSTS.in(settings()), ranks, "");
        return toJvmFlags();
    }

    Optional<ProfileFolder> profileFolder() {
        return Setting.PROFILE.in(settings()).map(ProfileFolder::new);
    }

    HostShare shareUnderClusterLauncher() {
        if (ranksPerHost == null) {
            return HostShare.underClusterLauncher(System.getenv(), ThisProcess.onlineCpus());
        }
        if (ranksPerHost < 1) {
            throw new IllegalArgumentException("--ranks-per-host takes 1 or more, not " + ranksPerHost);
        }
        return HostShare.of(ranksPerHost, ThisProcess.onlineCpus());
    }

    private Settings settings() {
        Settings settings = Settings.fromEnvironment();
        for (String flag : jvmFlags) {
            Matcher property = WATCHER_PROPERTY.matcher(flag);
            settings = property.matches() ? settings.with(property.group(1), property.group(2)) : settings;
        }
        for (Map.Entry<Setting<?>, String> option : given().entrySet()) {
            settings = settings.with("--" + option.getKey().name(), option.getValue());
        }
        return settings;
    }

    private Map<Setting<?>, String> given() {
        Map<Setting<?>, String> given = new LinkedHashMap<>();
        if (transport != null) {
            given.put(Setting.TRANSPORT, transport);
        }
        if (virtualHosts != null) {
            given.put(Setting.VIRTUAL_HOSTS, virtualHosts);
        }
        if (check) {
            given.put(Setting.CHECK, "true");
        }
        if (profile != null) {
            given.put(Setting.PROFILE, profile);
        }
        return given;
    }
}
