package dev.oriel.runtime;

import dev.oriel.Communicator;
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
    private ProcessJob() {}

    public static Communicator join(Settings settings) {
        Bootstrap bootstrap = Bootstraps.fromEnvironment(settings);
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
