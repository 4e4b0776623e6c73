package dev.oriel.conformance.mpi;

import dev.oriel.Communicator;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Scale;
import dev.oriel.conformance.mpi.programs.BeyondTheLibraries;
import dev.oriel.conformance.mpi.programs.Mistakes;
import dev.oriel.conformance.mpi.programs.MpiJavaCalls;
import dev.oriel.conformance.mpi.programs.OpenMpiCollectives;
import dev.oriel.conformance.mpi.programs.OpenMpiDatatypes;
import dev.oriel.conformance.mpi.programs.OpenMpiGroups;
import dev.oriel.conformance.mpi.programs.OpenMpiMessages;
import dev.oriel.conformance.mpi.programs.OpenMpiWindows;
import dev.oriel.conformance.mpi.programs.Program;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Supplier;
import mpi.MPI;
import org.junit.jupiter.api.Tag;
import org.junit.platform.commons.support.ReflectionSupport;

/** Runs the programs of the package {@code programs}. {@code scripts/checks/mpi} runs some on Open MPI's bindings too. */
class PackageTest {
    private static final String EAGER_LIMIT = "eager-limit=128KiB";

    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void openMpiMessages(Communicator world) throws Exception {
        run(world, OpenMpiMessages.class);
    }

    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void openMpiCollectives(Communicator world) throws Exception {
        run(world, OpenMpiCollectives.class);
    }

    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void openMpiDatatypes(Communicator world) throws Exception {
        run(world, OpenMpiDatatypes.class);
    }

    @OnEveryTransport(ranks = 4, settings = EAGER_LIMIT)
    void openMpiGroups(Communicator world) throws Exception {
        run(world, OpenMpiGroups.class);
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void openMpiWindows(Communicator world) throws Exception {
        run(world, OpenMpiWindows.class);
    }

    @OnEveryTransport(ranks = 4, settings = EAGER_LIMIT)
    void mpiJavaCalls(Communicator world) throws Exception {
        run(world, MpiJavaCalls.class);
    }

    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void mistakes(Communicator world) throws Exception {
        run(world, Mistakes.class);
    }

    @OnEveryTransport(ranks = 3, settings = EAGER_LIMIT)
    void beyondTheLibraries(Communicator world) throws Exception {
        run(world, BeyondTheLibraries.class);
    }

    /** The package keeps its rank in static fields, so each thread of the job loads a copy of it. */
    private static void run(Communicator world, Class<? extends Program> program) throws Exception {
        try (RanksLoader loader = new RanksLoader()) {
            Thread.currentThread().setContextClassLoader(loader);
            Field joining = loader.loadClass("mpi.World").getDeclaredField("joining");
            joining.setAccessible(true);
            joining.set(null, (Supplier<Communicator>) () -> world);
            Method main = loader.loadClass(Program.class.getName()).getMethod("main", String[].class);
            ReflectionSupport.invokeMethod(main, null, (Object) new String[] {program.getSimpleName()});
        }
    }

    private static final class RanksLoader extends URLClassLoader {
        RanksLoader() {
            super(new URL[] {placeOf(MPI.class), placeOf(Program.class)}, PackageTest.class.getClassLoader());
        }

        private static URL placeOf(Class<?> type) {
            return type.getProtectionDomain().getCodeSource().getLocation();
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("mpi.") && !name.startsWith(Program.class.getPackageName())) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }
}
