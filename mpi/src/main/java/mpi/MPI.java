package mpi;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a program begins and ends its part in the job, and the constants of both dialects. */
public final class MPI extends BufferFactories {
    public static final Intracomm COMM_WORLD = World.ALL;

    @SuppressWarnings("HidingField") // Constants says why there are two.
    public static final Intracomm COMM_SELF = World.SELF;

    public static final Comm COMM_NULL = new Comm("MPI_COMM_NULL");
    public static final Group GROUP_EMPTY = new Group();
    public static final Group GROUP_NULL = new Group();
    public static final Request REQUEST_NULL = new Request(null);
    public static final Status EMPTY_STATUS = new Status();
    public static final Info INFO_NULL = new Info();
    public static final Info INFO_ENV = new Info();
    public static final Errhandler ERRORS_ARE_FATAL = Errhandler.FATAL;
    public static final Errhandler ERRORS_RETURN = Errhandler.RETURN;

    public static final Datatype BYTE = new Datatype("MPI_BYTE", TypeMap.of(Base.BYTE));
    public static final Datatype CHAR = new Datatype("MPI_UINT16_T", TypeMap.of(Base.CHAR));
    public static final Datatype SHORT = new Datatype("MPI_INT16_T", TypeMap.of(Base.SHORT));
    public static final Datatype BOOLEAN = new Datatype("MPI_UINT8_T", TypeMap.of(Base.BOOLEAN));
    public static final Datatype INT = new Datatype("MPI_INT32_T", TypeMap.of(Base.INT));
    public static final Datatype LONG = new Datatype("MPI_INT64_T", TypeMap.of(Base.LONG));
    public static final Datatype FLOAT = new Datatype("MPI_FLOAT", TypeMap.of(Base.FLOAT));
    public static final Datatype DOUBLE = new Datatype("MPI_DOUBLE", TypeMap.of(Base.DOUBLE));
    public static final Datatype OBJECT = new Datatype("MPI_OBJECT", TypeMap.of(Base.OBJECT));
    public static final Datatype PACKED = new Datatype("MPI_PACKED", TypeMap.of(Base.BYTE));
    public static final Datatype LB = new Datatype("MPI_LB", TypeMap.ofMarker(true));
    public static final Datatype UB = new Datatype("MPI_UB", TypeMap.ofMarker(false));
    public static final Datatype DATATYPE_NULL = new Datatype("MPI_DATATYPE_NULL", null, Base.NONE);
    public static final Datatype NULL = DATATYPE_NULL;

    public static final Datatype FLOAT_COMPLEX =
            new Datatype("MPI_C_FLOAT_COMPLEX", TypeMap.ofPair(Base.FLOAT, Base.FLOAT));
    public static final Datatype DOUBLE_COMPLEX =
            new Datatype("MPI_C_DOUBLE_COMPLEX", TypeMap.ofPair(Base.DOUBLE, Base.DOUBLE));
    public static final Datatype SHORT2 = Datatype.Contiguous(2, SHORT);
    public static final Datatype LONG2 = Datatype.Contiguous(2, LONG);
    public static final Datatype FLOAT2 = Datatype.Contiguous(2, FLOAT);
    public static final Datatype DOUBLE2 = Datatype.Contiguous(2, DOUBLE);
    public static final Datatype INT2 = withIndex("MPI_2INT", Base.INT);
    public static final Datatype SHORT_INT = withIndex("MPI_SHORT_INT", Base.SHORT);
    public static final Datatype LONG_INT = withIndex("MPI_LONG_INT", Base.LONG);
    public static final Datatype FLOAT_INT = withIndex("MPI_FLOAT_INT", Base.FLOAT);
    public static final Datatype DOUBLE_INT = withIndex("MPI_DOUBLE_INT", Base.DOUBLE);

    public static final Int2 int2 = new Int2();
    public static final ShortInt shortInt = new ShortInt();
    public static final LongInt longInt = new LongInt();
    public static final FloatInt floatInt = new FloatInt();
    public static final DoubleInt doubleInt = new DoubleInt();

    public static final Op MAX = new Op(dev.oriel.Op.MAX);
    public static final Op MIN = new Op(dev.oriel.Op.MIN);
    public static final Op SUM = new Op(dev.oriel.Op.SUM);
    public static final Op PROD = new Op(dev.oriel.Op.PRODUCT);
    public static final Op LAND = new Op(dev.oriel.Op.AND);
    public static final Op BAND = new Op(dev.oriel.Op.BIT_AND);
    public static final Op LOR = new Op(dev.oriel.Op.OR);
    public static final Op BOR = new Op(dev.oriel.Op.BIT_OR);
    public static final Op LXOR = new Op(dev.oriel.Op.XOR);
    public static final Op BXOR = new Op(dev.oriel.Op.BIT_XOR);
    public static final Op MINLOC = new Op(dev.oriel.Op.MIN_LOCATION);
    public static final Op MAXLOC = new Op(dev.oriel.Op.MAX_LOCATION);
    public static final Op REPLACE = new Op(dev.oriel.Op.REPLACE);
    public static final Op NO_OP = new Op(dev.oriel.Op.NO_OP);

    /** The third of the arguments that MPJ Express's launcher puts before the program's is one of these. */
    private static final List<String> MPJ_DEVICES = List.of("smpdev", "niodev");

    private static final int MPJ_ARGUMENTS = 3;

    private static byte @Nullable [] attached;

    public MPI() {}

    private static Datatype withIndex(String name, Base value) {
        return new Datatype(name, TypeMap.ofPair(value, Base.INT), Base.BYTE);
    }

    /**
     * Joins the job, and returns the program's arguments. If they begin as MPJ Express's launcher would have them, as in
     * {@code 0 0 smpdev}, the first two become the rank and the size, and the result lacks those three.
     */
    public static String[] Init(String[] args) throws MPIException {
        World.start();
        if (args == null || args.length < MPJ_ARGUMENTS || !MPJ_DEVICES.contains(args[2])) {
            return args == null ? new String[0] : args;
        }
        args[0] = String.valueOf(COMM_WORLD.rank());
        args[1] = String.valueOf(COMM_WORLD.size());
        return Arrays.copyOfRange(args, MPJ_ARGUMENTS, args.length);
    }

    /** Returns {@link #THREAD_MULTIPLE}, whatever is required. */
    public static int InitThread(String[] args, int required) throws MPIException {
        var _ = Init(args);
        return queryThread();
    }

    public static String[] initThread(int required, int provided, String[] args) {
        return Init(args);
    }

    /** Waits for all ranks, and leaves the job. */
    public static void Finalize() throws MPIException {
        World.finish();
    }

    public static int queryThread() throws MPIException {
        return THREAD_MULTIPLE;
    }

    // Open MPI

    public static boolean isInitialized() throws MPIException {
        return World.hasStarted();
    }

    public static boolean isFinalized() throws MPIException {
        return World.hasFinished();
    }

    public static boolean isThreadMain() throws MPIException {
        return World.isMainThread();
    }

    public static double wtime() throws MPIException {
        return System.nanoTime() * wtick();
    }

    public static double wtick() throws MPIException {
        return 1e-9;
    }

    public static Version getVersion() {
        return new Version();
    }

    public static String getLibVersion() {
        return "Oriel";
    }

    public static String getProcessorName() throws MPIException {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException e) {
            throw Errors.of(ERR_OTHER, "the host's name cannot be read (" + e + "). Mount /proc", e);
        }
    }

    /** Buffered sends copy to the heap, so they need no buffer. It is only kept. */
    public static void attachBuffer(byte[] buffer) throws MPIException {
        attached = buffer;
    }

    public static byte @Nullable [] detachBuffer() throws MPIException {
        byte[] buffer = attached;
        attached = null;
        return buffer;
    }

    /** Does nothing, as in any MPI without a profiler that reads it. */
    public static void pControl(int level, Object argument) {}

    // mpiJava 1.2

    public static boolean Initialized() throws MPIException {
        return World.hasStarted() && !World.hasFinished();
    }

    public static boolean isMainThread() throws MPIException {
        return isThreadMain();
    }

    public static double Wtime() throws MPIException {
        return wtime();
    }

    public static double Wtick() throws MPIException {
        return wtick();
    }

    public static String Get_processor_name() throws MPIException {
        return getProcessorName();
    }

    /** Buffered sends copy to the heap, so they need no buffer. */
    public static void Buffer_attach(ByteBuffer buffer) throws MPIException {}

    public static void Buffer_detach() throws MPIException {}

    public static void Errorhandler_set(Errhandler handler) throws MPIException {
        COMM_WORLD.setErrhandler(handler);
    }

    public static Errhandler Errorhandler_get() throws MPIException {
        return COMM_WORLD.getErrhandler();
    }
}
