package dev.oriel.tools;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Settings;
import dev.oriel.check.Checker;
import dev.oriel.group.Contexts;
import dev.oriel.profile.Profiler;
import dev.oriel.runtime.Tools;
import dev.oriel.settings.Setting;
import dev.oriel.watch.WatchedCommunicator;
import dev.oriel.watch.Watcher;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One rank's tools. The status page is always written; the checker and the profiler run if the settings ask for them. */
public final class RankTools implements Tools {
    private @Nullable Contexts contexts;
    private @Nullable Path profileFolder;
    private @Nullable Checker checker;
    private volatile @Nullable Profiler profiler;

    @Override
    public void start(Contexts contexts, Settings settings, MemorySegment statusPage, long job) {
        this.contexts = contexts;
        contexts.engine().channels().events = new FlightEvents(contexts.engine().rank());
        contexts.engine().onTick(new StatusPublisher(contexts, statusPage, job));
        checker = Setting.CHECK.in(settings) ? new Checker(contexts) : null;
        profileFolder = Setting.PROFILE.in(settings).orElse(null);
    }

    @Override
    public Communicator wrap(Communicator world) {
        profiler = profileFolder == null ? null : new Profiler(world, requireNonNull(contexts), profileFolder);
        // The profiler is the inner one, so that it does not count the checker's time.
        Watcher watcher = checker == null ? profiler : profiler == null ? checker : checker.around(profiler);
        return watcher == null ? world : WatchedCommunicator.ofWorld(world, watcher);
    }

    @Override
    public void stop() {
        if (checker != null) {
            checker.stop();
        }
        if (profiler != null) {
            profiler.finish();
        }
    }
}
