package mpi;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.DynamicWindow;
import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A window, as Open MPI's bindings have it. {@link #window()} returns Oriel's own beneath it. Sizes and displacement
 * units count the elements of the buffer that is given with them.
 */
public final class Win extends WinTransfers implements Freeable {
    public static final int WIN_NULL = 0;
    public static final int FLAVOR_PRIVATE = 0;
    public static final int FLAVOR_SHARED = 1;

    /** The keys in {@link #epochs} of those that are not a lock on one rank. */
    private static final int LOCK_ALL = -2;

    private static final int START = -3;

    private final Group group;
    private final Attributes attributes = new Attributes();
    private final Map<Integer, Epoch> epochs = new ConcurrentHashMap<>();

    /** The displacement of attached memory, by its address. */
    private final Map<Long, Long> attached = new ConcurrentHashMap<>();

    private volatile @Nullable Exposure exposure;
    private Info info;
    private String name = "";

    /** A window over the program's direct buffer. One from {@link MPI#newDoubleBuffer} or its kin is fastest. */
    public Win(Buffer base, int size, int dispUnit, Info info, Comm comm) throws MPIException {
        this(comm, info, bytes(base, dispUnit), members -> members.expose(memory(base, size)));
    }

    /** A window over new memory. As in Open MPI, the buffer only gives the size of an element. */
    public Win(int size, int dispUnit, Info info, Comm comm, Buffer base, int flavor) throws MPIException {
        this(comm, info, bytes(base, dispUnit), members -> members.allocate(bytes(base, size)));
    }

    /** A dynamic window. {@link #displacementOf} tells where its memory is. */
    public Win(Info info, Comm comm) throws MPIException {
        this(comm, info, 1, Communicator::dynamic);
    }

    private Win(Comm comm, Info info, long unitBytes, Function<Communicator, Window> create) {
        super(comm, unitBytes, create);
        this.info = info.dup();
        group = comm.getGroup();
    }

    private static long bytes(Buffer buffer, int elements) {
        return (long) elements * Buffers.elementBytes(buffer);
    }

    private static MemorySegment memory(Buffer base, int size) {
        if (!base.isDirect() || size < 0 || size > base.capacity()) {
            throw Errors.of(
                    base.isDirect() ? MPI.ERR_SIZE : MPI.ERR_BUFFER,
                    "a window of " + size + " elements needs a direct buffer with as many, and got " + base
                            + ". Make one with MPI.newDoubleBuffer or its kin");
        }
        return Buffers.whole(base).asSlice(0, bytes(base, size));
    }

    /** Returns Oriel's window beneath this one. Do not close it. */
    public Window window() {
        return window;
    }

    public void attach(Buffer base, int size) throws MPIException {
        errors.run(() -> attached.put(Buffers.whole(base).address(), dynamic().attach(memory(base, size))));
    }

    /** Returns the displacement at which other ranks reach a buffer that this one has attached. */
    public int displacementOf(Buffer base) throws MPIException {
        return errors.get(() -> Errors.requireInt(offsetOf(base)));
    }

    public void detach(Buffer base) throws MPIException {
        errors.run(() -> dynamic().detach(offsetOf(base)));
        attached.remove(Buffers.whole(base).address());
    }

    private long offsetOf(Buffer base) {
        Long offset = attached.get(Buffers.whole(base).address());
        if (offset == null) {
            throw Errors.of(MPI.ERR_BASE, "the buffer is not attached to the window. Give the one that attach got");
        }
        return offset;
    }

    private DynamicWindow dynamic() {
        if (window instanceof DynamicWindow own) {
            return own;
        }
        throw Errors.of(MPI.ERR_WIN, "only a dynamic window takes more memory. Make one with new Win(info, comm)");
    }

    // Epochs

    public void fence(int assertion) throws MPIException {
        errors.run(() -> window.fence(promises(assertion & ~MPI.MODE_NOCHECK)));
    }

    public void start(Group targets, int assertion) throws MPIException {
        open(START, () -> window.start(targets.ranksIn(group), promises(assertion)));
    }

    public void complete() throws MPIException {
        close(START, "start");
    }

    public void post(Group origins, int assertion) throws MPIException {
        exposure = errors.get(() -> window.post(origins.ranksIn(group), promises(assertion)));
    }

    public void waitFor() throws MPIException {
        errors.run(() -> exposure().close());
    }

    public boolean test() throws MPIException {
        return errors.get(() -> exposure().test());
    }

    public void lock(int lockType, int rank, int assertion) throws MPIException {
        if (rank != MPI.PROC_NULL) {
            open(errors.get(() -> Topology.requireRank(rank, units.length)), () -> switch (lockType) {
                case MPI.LOCK_EXCLUSIVE -> window.lockExclusive(rank, promises(assertion));
                case MPI.LOCK_SHARED -> window.lockShared(rank, promises(assertion));
                default ->
                    throw Errors.of(
                            MPI.ERR_LOCKTYPE,
                            lockType + " is no kind of lock. Give MPI.LOCK_EXCLUSIVE or MPI.LOCK_SHARED");
            });
        }
    }

    public void unlock(int rank) throws MPIException {
        if (rank != MPI.PROC_NULL) {
            close(errors.get(() -> Topology.requireRank(rank, units.length)), "lock");
        }
    }

    public void lockAll(int assertion) throws MPIException {
        open(LOCK_ALL, () -> window.lockAll(promises(assertion)));
    }

    public void unlockAll() throws MPIException {
        close(LOCK_ALL, "lockAll");
    }

    public void flush(int rank) throws MPIException {
        errors.run(() -> window.flush(rank));
    }

    public void flushAll() throws MPIException {
        errors.run(window::flushAll);
    }

    public void flushLocal(int rank) throws MPIException {
        errors.run(() -> window.flushLocal(rank));
    }

    public void flushLocalAll() throws MPIException {
        errors.run(window::flushLocalAll);
    }

    public void sync() throws MPIException {
        errors.run(window::sync);
    }

    private void open(int key, Supplier<Epoch> opening) {
        errors.run(() -> {
            // Oriel would have the second lock wait for the first.
            if (epochs.containsKey(key) || epochs.containsKey(LOCK_ALL) || (key == LOCK_ALL && !epochs.isEmpty())) {
                throw Errors.of(MPI.ERR_RMA_SYNC, "an epoch for that target is open already. End it first");
            }
            epochs.put(key, opening.get());
        });
    }

    private void close(int key, String opener) {
        errors.run(() -> requireOpen(epochs.remove(key), opener).close());
    }

    private Exposure exposure() {
        return requireOpen(exposure, "post");
    }

    private static <T> T requireOpen(@Nullable T epoch, String opener) {
        if (epoch == null) {
            throw Errors.of(MPI.ERR_RMA_SYNC, "there is no such epoch to end. Call " + opener + " first");
        }
        return epoch;
    }

    /** Oriel gains nothing from the other two. */
    private static Assertion[] promises(int assertion) {
        return assertion == 0
                ? new Assertion[0]
                : Arrays.stream(Assertion.values())
                        .filter(promise -> (assertion
                                        & switch (promise) {
                                            case NO_CHECK -> MPI.MODE_NOCHECK;
                                            case NO_PRECEDE -> MPI.MODE_NOPRECEDE;
                                            case NO_SUCCEED -> MPI.MODE_NOSUCCEED;
                                        })
                                != 0)
                        .toArray(Assertion[]::new);
    }

    // The rest

    @Override
    public void free() throws MPIException {
        errors.run(window::free);
    }

    public Group getGroup() throws MPIException {
        return Group.union(group, MPI.GROUP_EMPTY);
    }

    public Info getInfo() throws MPIException {
        return info.dup();
    }

    public void setInfo(Info newInfo) throws MPIException {
        info = newInfo.dup();
    }

    public String getName() throws MPIException {
        return name;
    }

    public void setName(String newName) throws MPIException {
        name = newName;
    }

    public Errhandler getErrhandler() throws MPIException {
        return errors.handler;
    }

    public void setErrhandler(Errhandler handler) throws MPIException {
        errors.handler = handler;
    }

    public void callErrhandler(int errorCode) throws MPIException {
        errors.call(errorCode);
    }

    public static int createKeyval() throws MPIException {
        return Attributes.newKey();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        Attributes.requireKey(keyval);
    }

    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        errors.run(() -> attributes.set(keyval, value));
    }

    public @Nullable Object getAttr(int keyval) throws MPIException {
        return errors.<@Nullable Object>get(() -> switch (keyval) {
            case MPI.WIN_BASE -> (Object) window.local().address();
            case MPI.WIN_SIZE -> (Object) Errors.requireInt(window.local().byteSize());
            case MPI.WIN_DISP_UNIT -> (Object) Errors.requireInt(units[window.rank()]);
            default -> attributes.get(keyval);
        });
    }

    public void deleteAttr(int keyval) throws MPIException {
        setAttr(keyval, null);
    }
}
