package dev.oriel.verify;

import dev.oriel.Communicator;
import dev.oriel.Settings;
import dev.oriel.runtime.Introspection;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import dev.oriel.transport.CardFacts;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a rank runs, and with what.
 *
 * @param lacksCardOnPurpose whether the settings keep it from using one
 */
record Site(String hostName, String software, @Nullable CardFacts card, boolean lacksCardOnPurpose)
        implements Serializable {
    static Site of(Communicator world, Settings settings) {
        String software = "Linux %s on %s, Java %s"
                .formatted(System.getProperty("os.version"), System.getProperty("os.arch"), Runtime.version());
        List<VirtualHost> ownHost = Setting.VIRTUAL_HOSTS.in(settings).stream()
                .flatMap(host -> Collections.nCopies(host.ranks(), host).stream())
                .skip(world.rank())
                .toList();
        boolean onPurpose = Setting.TRANSPORT.in(settings).isPresent()
                || (!ownHost.isEmpty() && !ownHost.getFirst().hasCard());
        return new Site(Introspection.hostName(), software, Introspection.cardOf(world), onPurpose);
    }

    /** Empty without a card. */
    String port() {
        return card == null ? "" : card.port();
    }
}
