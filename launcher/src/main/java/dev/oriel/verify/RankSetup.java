package dev.oriel.verify;

import dev.oriel.Communicator;
import dev.oriel.Settings;
import dev.oriel.rdma.NicFacts;
import dev.oriel.runtime.Introspection;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import dev.oriel.transport.DirectTransport;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a rank runs, and with what.
 *
 * @param lacksNicOnPurpose whether the settings keep it from using one
 */
record RankSetup(String hostName, String software, @Nullable NicFacts nic, boolean lacksNicOnPurpose)
        implements Serializable {
    static RankSetup of(Communicator world, Settings settings) {
        String software = "Linux %s on %s, Java %s"
                .formatted(System.getProperty("os.version"), System.getProperty("os.arch"), Runtime.version());
        List<VirtualHost> ownHost = Setting.VIRTUAL_HOSTS.in(settings).stream()
                .flatMap(host -> Collections.nCopies(host.ranks(), host).stream())
                .skip(world.rank())
                .toList();
        boolean onPurpose = Setting.TRANSPORT.in(settings).isPresent()
                || (!ownHost.isEmpty() && !ownHost.getFirst().hasNic());
        DirectTransport nic = Introspection.nicOf(world);
        return new RankSetup(ownHostName(), software, nic == null ? null : NicFacts.of(nic), onPurpose);
    }

    /** Asks the kernel, since {@code InetAddress} would wait for a name server. */
    static String ownHostName() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The name of the NIC's port, or empty without a NIC. */
    String port() {
        return nic == null ? "" : nic.port();
    }
}
