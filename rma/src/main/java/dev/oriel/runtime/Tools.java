package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.group.Contexts;
import dev.oriel.settings.Setting;
import java.lang.foreign.MemorySegment;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** The checker, the profiler and the writer of the status page. Each rank has its own instance. */
public interface Tools {
    /** The name of a rank's status page in shared memory. Its number is the version of the page's format. */
    String STATUS_PAGE = "status2";

    long STATUS_PAGE_BYTES = 1280;

    /** Returns null if the module {@code tools} is absent and the settings do not need it. */
    static @Nullable Tools load(Settings settings) {
        Tools tools = ServiceLoader.load(Tools.class, Tools.class.getClassLoader())
                .findFirst()
                .orElse(null);
        if (tools == null
                && (Setting.CHECK.in(settings) || Setting.PROFILE.in(settings).isPresent())) {
            throw new OrielException(
                    "the settings check and profile need oriel-tools.jar, which is not on the class path"
                            + " or module path. Add it, or depend on dev.oriel:oriel, which includes it");
        }
        return tools;
    }

    /**
     * Called with the engine's lock held, before the first record is handled, since that may be for the checker.
     *
     * @param job the process id of rank 0
     */
    void start(Contexts contexts, Settings settings, MemorySegment statusPage, long job);

    /** Returns the communicator that the program gets as its world. Collective. */
    Communicator wrap(Communicator world);

    /** Called once the rank has shut down, whether or not it closed its world. */
    void stop();
}
