package mpi;

import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The type of a call's items. Types need no commit, and the garbage collector frees them.
 *
 * <p>Sizes, bounds and extents count the values that the type is made of, such as doubles. In Open MPI's dialect they
 * count bytes for a struct or a pair, and the arguments of {@code createHVector}, {@code createHIndexed}, {@code
 * createStruct} and {@code createResized} always do.
 */
public final class Datatype implements Freeable, Cloneable {
    /** MPJ Express's number for what the type is made of. */
    public final int baseType;

    private final @Nullable TypeMap map;

    /** What Open MPI's dialect takes the type to be made of. */
    final Base openMpiBase;

    private final Attributes attributes = new Attributes();
    private String name;
    private boolean isFreed;

    Datatype(String name, @Nullable TypeMap map, Base openMpiBase) {
        this.name = name;
        this.map = map;
        this.openMpiBase = openMpiBase;
        baseType = map == null ? 0 : map.base.code;
    }

    Datatype(String name, TypeMap map) {
        this(name, map, map.base);
    }

    static TypeMap mapOf(@Nullable Datatype type) {
        if (type == null || type.map == null) {
            throw Errors.of(MPI.ERR_TYPE, "the datatype is null. Give one such as MPI.INT");
        }
        return type.map;
    }

    private static Datatype derive(Datatype old, Function<TypeMap, TypeMap> how) {
        return new Datatype("", Errors.translating(() -> how.apply(mapOf(old))), old.openMpiBase);
    }

    private static TypeMap struct(int[] lengths, int[] displacements, Datatype[] types, boolean inBytes) {
        TypeMap[] maps = Arrays.stream(types).map(Datatype::mapOf).toArray(TypeMap[]::new);
        Base base = Arrays.stream(maps).map(map -> map.base).reduce(Base.NONE, Base::with);
        if (!inBytes && Arrays.stream(maps).anyMatch(map -> map.base != base && map.base != Base.NONE)) {
            throw Errors.of(MPI.ERR_TYPE, "the types of a Struct lie in one array, so they must have one base type");
        }
        return Errors.translating(() -> TypeMap.struct(lengths, displacements, inBytes ? 1 : base.bytes, maps));
    }

    private int inValues(long bytes) {
        return Errors.requireInt(bytes / mapOf(this).base.bytes);
    }

    private int inOpenMpiValues(long bytes) {
        return Errors.requireInt(bytes / openMpiBase.bytes);
    }

    // mpiJava 1.2

    public static Datatype Contiguous(int count, Datatype oldType) throws MPIException {
        return createContiguous(count, oldType);
    }

    public static Datatype Vector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return createVector(count, blockLength, stride, oldType);
    }

    public static Datatype Hvector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride, old.base.bytes));
    }

    public static Datatype Indexed(int[] blockLengths, int[] displacements, Datatype oldType) throws MPIException {
        return createIndexed(blockLengths, displacements, oldType);
    }

    public static Datatype Hindexed(int[] blockLengths, int[] displacements, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, old.base.bytes));
    }

    public static Datatype Struct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return new Datatype("", struct(blockLengths, displacements, types, false));
    }

    public int Extent() throws MPIException {
        return inValues(mapOf(this).extent());
    }

    public int Size() throws MPIException {
        return inValues(mapOf(this).size);
    }

    public int Lb() throws MPIException {
        return inValues(mapOf(this).bounds.lower());
    }

    public int Ub() throws MPIException {
        return inValues(mapOf(this).bounds.upper());
    }

    public int getType() {
        return baseType;
    }

    public int getByteSize() {
        return Errors.requireInt(mapOf(this).size);
    }

    public void Commit() throws MPIException {}

    /** Does nothing. It is mpiJava's name for {@link #free}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"})
    public void finalize() throws MPIException {}

    // Open MPI

    public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
        return createVector(1, count, 0, oldType);
    }

    public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride, old.extent()));
    }

    public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType) throws MPIException {
        return derive(oldType, old -> old.vector(count, blockLength, stride, 1));
    }

    public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, old.extent()));
    }

    public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
            throws MPIException {
        return derive(oldType, old -> old.indexed(blockLengths, displacements, 1));
    }

    public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types) throws MPIException {
        return new Datatype("", struct(blockLengths, displacements, types, true), Base.BYTE);
    }

    public static Datatype createResized(Datatype oldType, int lb, int extent) throws MPIException {
        return derive(oldType, old -> old.resized(lb, extent));
    }

    public int getLb() throws MPIException {
        return inOpenMpiValues(mapOf(this).bounds.lower());
    }

    public int getExtent() throws MPIException {
        return inOpenMpiValues(mapOf(this).extent());
    }

    public int getTrueLb() throws MPIException {
        return inOpenMpiValues(mapOf(this).bounds.trueLower());
    }

    public int getTrueExtent() throws MPIException {
        return inOpenMpiValues(mapOf(this).span(1));
    }

    public int getSize() throws MPIException {
        return inOpenMpiValues(mapOf(this).size);
    }

    public void commit() throws MPIException {}

    @Override
    public void free() throws MPIException {
        isFreed = true;
    }

    public boolean isNull() {
        return map == null || isFreed;
    }

    @Override
    public Datatype clone() {
        return dup();
    }

    public Datatype dup() throws MPIException {
        Datatype copy = new Datatype("", mapOf(this), openMpiBase);
        copy.attributes.copyFrom(attributes);
        return copy;
    }

    public void setName(String name) throws MPIException {
        this.name = name;
    }

    public String getName() throws MPIException {
        return name;
    }

    public static int createKeyval() throws MPIException {
        return Attributes.newKey();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        Attributes.requireKey(keyval);
    }

    public void setAttr(int keyval, @Nullable Object value) throws MPIException {
        attributes.set(keyval, value);
    }

    public @Nullable Object getAttr(int keyval) throws MPIException {
        return attributes.get(keyval);
    }

    public void deleteAttr(int keyval) throws MPIException {
        attributes.set(keyval, null);
    }
}
