package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.bootstrap.Bootstrap;
import dev.oriel.bootstrap.Bootstraps;
import dev.oriel.progress.Scheduler;
import dev.oriel.shm.ShmProvider;
import dev.oriel.transport.TransportProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;

/** A job whose ranks are processes, which some launcher has started. */
public final class ProcessJob {
    private static boolean hasJoined;

    private ProcessJob() {}

    public static synchronized Communicator join(Settings settings) {
        if (Bootstraps.isLaunched() && hasJoined) {
            throw new OrielException("This process has called Oriel.join() before, and a rank joins its job only once."
                    + " Pass that world on, and use world.duplicate() where a part of the program needs its own");
        }
        Bootstrap bootstrap = Bootstraps.fromEnvironment(settings);
        hasJoined = true;
        return new Startup(bootstrap, settings, installedProviders())
                .start(Scheduler.SYSTEM, true)
                .world(settings);
    }

    static List<TransportProvider> installedProviders() {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider()));
        ServiceLoader.load(TransportProvider.class, TransportProvider.class.getClassLoader())
                .forEach(providers::add);
        return providers;
    }
}
