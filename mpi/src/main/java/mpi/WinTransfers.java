package mpi;

import dev.oriel.Communicator;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.function.Function;
import java.util.function.Supplier;

/** The calls of {@link Win} that move data. A displacement counts the target's displacement units. */
abstract class WinTransfers {
    final Errors errors = new Errors(MPI.ERR_DISP);
    final Window window;

    /** Each rank's displacement unit, in bytes. */
    final long[] units;

    WinTransfers(Comm comm, long unitBytes, Function<Communicator, Window> create) {
        if (unitBytes < 1) {
            throw comm.errors.handle(
                    Errors.of(MPI.ERR_DISP, "the displacement unit is " + unitBytes + " bytes. Give 1 or more"));
        }
        long[] all = new long[comm.size()];
        comm.run(members ->
                members.allGather(MemorySegment.ofArray(new long[] {unitBytes}), MemorySegment.ofArray(all)));
        units = all;
        window = comm.errors.get(() -> create.apply(comm.communicator()));
    }

    public void put(
            Buffer origin, int originCount, Datatype originType, int rank, int displacement, int count, Datatype type)
            throws MPIException {
        errors.run(() -> at(rank, displacement, count, type).put(local(origin, originCount, originType)));
    }

    public Request rPut(
            Buffer origin, int originCount, Datatype originType, int rank, int displacement, int count, Datatype type)
            throws MPIException {
        return request(() -> at(rank, displacement, count, type).beginPut(local(origin, originCount, originType)));
    }

    public void get(
            Buffer origin, int originCount, Datatype originType, int rank, int displacement, int count, Datatype type)
            throws MPIException {
        errors.run(() -> at(rank, displacement, count, type).get(local(origin, originCount, originType)));
    }

    public Request rGet(
            Buffer origin, int originCount, Datatype originType, int rank, int displacement, int count, Datatype type)
            throws MPIException {
        return request(() -> at(rank, displacement, count, type).beginGet(local(origin, originCount, originType)));
    }

    public void accumulate(
            Buffer origin,
            int originCount,
            Datatype originType,
            int rank,
            int displacement,
            int count,
            Datatype type,
            Op op)
            throws MPIException {
        errors.run(() -> at(rank, displacement, count, type).accumulate(local(origin, originCount, originType), op));
    }

    public Request rAccumulate(
            Buffer origin,
            int originCount,
            Datatype originType,
            int rank,
            int displacement,
            int count,
            Datatype type,
            Op op)
            throws MPIException {
        return request(
                () -> at(rank, displacement, count, type).beginAccumulate(local(origin, originCount, originType), op));
    }

    public void getAccumulate(
            Buffer origin,
            int originCount,
            Datatype originType,
            Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            int displacement,
            int count,
            Datatype type,
            Op op)
            throws MPIException {
        errors.run(() -> at(rank, displacement, count, type)
                .getAccumulate(
                        operand(origin, originCount, originType, op), local(result, resultCount, resultType), op));
    }

    public Request rGetAccumulate(
            Buffer origin,
            int originCount,
            Datatype originType,
            Buffer result,
            int resultCount,
            Datatype resultType,
            int rank,
            int displacement,
            int count,
            Datatype type,
            Op op)
            throws MPIException {
        return request(() -> at(rank, displacement, count, type)
                .beginGetAccumulate(
                        operand(origin, originCount, originType, op), local(result, resultCount, resultType), op));
    }

    public void fetchAndOp(Buffer origin, Buffer result, Datatype type, int rank, int displacement, Op op)
            throws MPIException {
        getAccumulate(origin, 1, type, result, 1, type, rank, displacement, 1, type, op);
    }

    public void compareAndSwap(Buffer origin, Buffer compare, Buffer result, Datatype type, int rank, int displacement)
            throws MPIException {
        errors.run(() -> at(rank, displacement, 1, type)
                .compareAndSwap(
                        local(origin, 1, type).memory, local(compare, 1, type).memory, local(result, 1, type).memory));
    }

    private Access at(int rank, int displacement, int count, Datatype type) {
        TypeMap map = Datatype.mapOf(type);
        long unit = rank == MPI.PROC_NULL ? 0 : units[Topology.requireRank(rank, units.length)];
        return new Access(window, rank, displacement * unit + map.bounds.trueLower(), Errors.requireCount(count), map);
    }

    private static SegmentData local(Buffer buffer, int count, Datatype type) {
        if (Data.of(buffer, 0, Errors.requireCount(count), Datatype.mapOf(type)) instanceof SegmentData data) {
            return data;
        }
        throw Errors.of(MPI.ERR_TYPE, "a window cannot hold objects. Send them as messages");
    }

    private static SegmentData operand(Buffer buffer, int count, Datatype type, Op op) {
        return MPI.NO_OP.equals(op) ? local(buffer, 0, MPI.BYTE) : local(buffer, count, type);
    }

    private Request request(Supplier<dev.oriel.Request> begin) {
        return new Request(new Pending(errors.get(begin), errors));
    }
}
