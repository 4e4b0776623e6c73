package mpi;

/** What a receive, a probe or a request found. */
public class Status implements Freeable {
    public int source = MPI.ANY_SOURCE;
    public int tag = MPI.ANY_TAG;

    /** Which request of an array has completed. */
    public int index = MPI.UNDEFINED;

    /** How many items a receive got. A probe does not know their type, so after one use {@link #Get_count}. */
    public int count = MPI.UNDEFINED;

    /** How many single values a receive got. */
    public int numEls = MPI.UNDEFINED;

    public int countInBytes;

    private long bytes;
    private boolean isCancelled;

    public Status() {}

    Status(dev.oriel.Status found) {
        source = found.source();
        tag = Tags.ofStatus(found.tag());
        bytes = found.bytes();
        countInBytes = narrow(bytes);
    }

    Status(dev.oriel.Status found, Data received) {
        this(found);
        boolean isFull = bytes == received.count * received.type.size;
        count = isFull ? (int) received.count : countOf(received.type);
        numEls = narrow(bytes >> Integer.numberOfTrailingZeros(received.type.base.bytes));
    }

    private static int narrow(long number) {
        return number == (int) number ? (int) number : MPI.UNDEFINED;
    }

    private int countOf(TypeMap type) {
        return bytes == 0 ? 0 : type.size > 0 && bytes % type.size == 0 ? narrow(bytes / type.size) : MPI.UNDEFINED;
    }

    @Override
    public void free() {}

    // mpiJava 1.2

    /** For a type without data it is the receive's own count, as in MPI 1. */
    public int Get_count(Datatype type) throws MPIException {
        return Datatype.mapOf(type).size == 0 ? count : getCount(type);
    }

    public int Get_elements(Datatype type) throws MPIException {
        return Datatype.mapOf(type).size == 0 ? MPI.UNDEFINED : getElements(type);
    }

    public boolean Test_cancelled() throws MPIException {
        return isCancelled;
    }

    // Open MPI

    public int getCount(Datatype type) throws MPIException {
        return countOf(Datatype.mapOf(type));
    }

    public int getElements(Datatype type) throws MPIException {
        return narrow(Datatype.mapOf(type).valuesIn(bytes));
    }

    public Count getElementsX(Datatype type) throws MPIException {
        return new Count(Datatype.mapOf(type).valuesIn(bytes));
    }

    public void setElements(Datatype type, int count) throws MPIException {
        setElementsX(type, new Count(count));
    }

    public void setElementsX(Datatype type, Count count) throws MPIException {
        bytes = Datatype.mapOf(type).bytesOf(count.getCount());
    }

    public boolean isCancelled() throws MPIException {
        return isCancelled;
    }

    public void setCancelled(boolean flag) throws MPIException {
        isCancelled = flag;
    }

    public int getSource() {
        return source;
    }

    public int getTag() {
        return tag;
    }

    /** Always {@link MPI#SUCCESS}, since an error is thrown. */
    public int getError() {
        return MPI.SUCCESS;
    }

    public int getIndex() {
        return index;
    }
}
