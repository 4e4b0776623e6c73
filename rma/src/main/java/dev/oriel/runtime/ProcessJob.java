package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.ffm.pmi.Bootstraps;
import dev.oriel.ffm.pmi.LauncherException;
import dev.oriel.progress.Scheduler;
import dev.oriel.settings.Setting;
import dev.oriel.shm.ShmProvider;
import dev.oriel.transport.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** A job whose ranks are processes, which some launcher has started. */
public final class ProcessJob {
    private static boolean hasJoined;
    private static volatile @Nullable Rank joined;

    private ProcessJob() {}

    public static synchronized Communicator join(Settings settings) {
        try {
            if (Bootstraps.isLaunched() && hasJoined) {
                throw new OrielException(
                        "This process has called Oriel.join() before, and a rank joins its job only once."
                                + " Pass that world on, and use world.duplicate() where a part of the program needs its own");
            }
            Bootstrap bootstrap = Bootstraps.fromEnvironment(Setting.PMIX_LIBRARY.in(settings));
            hasJoined = true;
            Rank rank = new Startup(bootstrap, settings, installedProviders()).start(Scheduler.SYSTEM, true);
            joined = Bootstraps.isLaunched() ? rank : null;
            return rank.world();
        } catch (LauncherException e) {
            throw new OrielException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Gives the exception that ends this process as the cause of its rank's end. */
    public static void reportException(Throwable failure) {
        Rank rank = joined;
        if (rank != null) {
            rank.reportException(failure);
        }
    }

    static List<TransportProvider> installedProviders() {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider()));
        ServiceLoader.load(TransportProvider.class, TransportProvider.class.getClassLoader())
                .forEach(providers::add);
        return providers;
    }
}
