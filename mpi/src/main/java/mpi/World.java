package mpi;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import dev.oriel.RankFailedException;
import dev.oriel.RevokedException;
import dev.oriel.Settings;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** This process's part in the job, from {@code Init} to {@code Finalize}. */
final class World {
    static final Intracomm ALL = new Intracomm("MPI_COMM_WORLD");
    static final Intracomm SELF = new Intracomm("MPI_COMM_SELF");

    /** MPJ Express sends this much without waiting for the receive, and its programs rely on that. */
    static final String EAGER_LIMIT = "128KiB";

    private record Joined(Communicator members, Communicator internal, Thread thread, ClassLoader loader) {}

    private static final AtomicInteger INTERNAL_TAGS = new AtomicInteger();

    /** Tests put a rank of a job of threads here. */
    static Supplier<Communicator> joining = World::join;

    private static volatile @Nullable Joined joined;
    private static volatile boolean hasFinished;

    private World() {}

    static synchronized void start() {
        if (joined != null) {
            throw Errors.of(MPI.ERR_OTHER, "MPI.Init was called before, and a rank joins its job only once");
        }
        Communicator members = Errors.translating(joining);
        Thread thread = Thread.currentThread();
        joined = new Joined(members, Errors.translating(members::duplicate), thread, thread.getContextClassLoader());
        ALL.bind(members, null);
        SELF.bind(members.subset(new int[] {members.rank()}, 0), null);
        FileStandIn.define();
    }

    private static Communicator join() {
        Settings settings = Settings.fromEnvironment();
        boolean isDefault = settings.sourceOf("eager-limit").equals("default");
        Communicator members = Oriel.join(isDefault ? settings.with("eager-limit", EAGER_LIMIT) : settings);
        Thread program = Thread.currentThread();
        // A program that returns without Finalize has not died. A thread that calls exit is still alive.
        Runnable finish = () -> {
            if (!program.isAlive()) {
                members.close();
            }
        };
        // The checker takes a thread that inherits for one that may still end a deadlock.
        Runtime.getRuntime().addShutdownHook(new Thread(null, finish, "mpi-finalize", 0, false));
        return members;
    }

    static synchronized void finish() {
        Communicator members = members();
        if (hasFinished) {
            throw Errors.of(MPI.ERR_OTHER, "MPI.Finalize was called before. Call it once");
        }
        hasFinished = true;
        try (members) {
            // Until all are here, a rank may still send to this one, or test a receive from it.
            ALL.barrier();
        } catch (MPIException e) {
            // After a death the survivors still finish. The launcher reports it.
            if (!(e.getCause() instanceof RankFailedException || e.getCause() instanceof RevokedException)) {
                throw e;
            }
        } catch (RuntimeException e) {
            throw Errors.translate(e, MPI.ERR_OTHER, MPI.ERR_OTHER);
        }
    }

    static boolean hasStarted() {
        return joined != null;
    }

    static boolean hasFinished() {
        return hasFinished;
    }

    static Communicator members() {
        return joined().members;
    }

    /** All ranks again, for messages that the program must not see. */
    static Communicator internal() {
        return joined().internal;
    }

    /** A tag for one message on {@link #internal}. */
    static int newInternalTag() {
        return INTERNAL_TAGS.incrementAndGet() & Integer.MAX_VALUE;
    }

    static boolean isMainThread() {
        return joined().thread.equals(Thread.currentThread());
    }

    /** The one that knows the program's classes. */
    static ClassLoader loader() {
        return joined().loader;
    }

    static String name() {
        Joined now = joined;
        return now == null ? "Before MPI.Init" : "Rank " + now.members.rank();
    }

    private static Joined joined() {
        Joined now = joined;
        if (now == null) {
            throw Errors.of(MPI.ERR_OTHER, "this call needs the job. Call MPI.Init first");
        }
        return now;
    }
}
