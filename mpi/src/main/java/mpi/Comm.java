package mpi;

import dev.oriel.Communicator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A communicator, with the calls of both dialects. {@link #communicator()} returns Oriel's own beneath it. */
public class Comm extends NeighbourCollectives implements Freeable, Cloneable {
    public static final int TYPE_SHARED = 0;

    private String name;
    private Info info = new Info();

    /** That of the {@code iDup} that makes this one. */
    private @Nullable Request making;

    Comm(String name) {
        this.name = name;
    }

    /** Makes a new communicator take this one's error handler, and the members that a collective call returns. */
    final <C extends Comm> C derive(
            C child, @Nullable Topology shape, Function<Communicator, @Nullable Communicator> choose) {
        run(deriving(child, shape, choose));
        return child;
    }

    final <C extends Comm> C duplicate(C copy, Info newInfo) {
        copy.attributes.copyFrom(attributes);
        copy.setInfo(newInfo);
        return derive(copy, topology, Communicator::duplicate);
    }

    final <C extends Comm> C beginDuplicate(C copy) {
        copy.attributes.copyFrom(attributes);
        ((Comm) copy).making = begin(deriving(copy, topology, Communicator::duplicate));
        return copy;
    }

    private Collective deriving(
            Comm child, @Nullable Topology shape, Function<Communicator, @Nullable Communicator> choose) {
        child.errors.handler = errors.handler;
        return members -> {
            Communicator chosen = choose.apply(members);
            if (chosen != null) {
                child.bind(chosen, shape);
            }
        };
    }

    // Open MPI

    public int getRank() throws MPIException {
        return rank();
    }

    public int getSize() throws MPIException {
        return size();
    }

    public Group getGroup() throws MPIException {
        return Group.of(communicator());
    }

    public static int compare(Comm first, Comm second) throws MPIException {
        int groups = Group.compare(first.getGroup(), second.getGroup());
        return groups == MPI.IDENT && !first.equals(second) ? MPI.CONGRUENT : groups;
    }

    @Override
    public Comm clone() {
        return dup();
    }

    public Comm dup() throws MPIException {
        return dupWithInfo(info);
    }

    public Comm dupWithInfo(Info newInfo) throws MPIException {
        return duplicate(new Comm(""), newInfo);
    }

    /** The copy is ready once its {@link #getRequest} has completed. */
    public Comm iDup() throws MPIException {
        return beginDuplicate(new Comm(""));
    }

    public @Nullable Request getRequest() {
        return making;
    }

    /** Operations that are under way still complete. */
    @Override
    public void free() throws MPIException {
        if (equals(World.ALL) || equals(World.SELF)) {
            throw errors.handle(Errors.of(MPI.ERR_COMM, name + " cannot be freed. MPI.Finalize ends it"));
        }
        markFreed();
    }

    public void disconnect() throws MPIException {
        barrier();
        free();
    }

    /** Oriel takes no hints. They are only kept. */
    public void setInfo(Info newInfo) throws MPIException {
        info = newInfo.dup();
    }

    public Info getInfo() throws MPIException {
        return info.dup();
    }

    public void setName(String newName) throws MPIException {
        name = newName;
    }

    public String getName() throws MPIException {
        return name;
    }

    public boolean isInter() throws MPIException {
        return false;
    }

    public Intercomm createIntercomm(Comm local, int localLeader, int remoteLeader, int tag) throws MPIException {
        throw Intercomm.unsupported();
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
        return switch (keyval) {
            case MPI.TAG_UB -> Tags.LIMIT;
            case MPI.HOST -> MPI.PROC_NULL;
            case MPI.IO -> MPI.ANY_SOURCE;
            case MPI.WTIME_IS_GLOBAL -> false;
            case MPI.APPNUM -> 0;
            case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
            case MPI.UNIVERSE_SIZE -> World.members().size();
            default -> errors.<@Nullable Object>get(() -> attributes.get(keyval));
        };
    }

    public void deleteAttr(int keyval) throws MPIException {
        setAttr(keyval, null);
    }

    public int getTopology() throws MPIException {
        return topology == null ? MPI.UNDEFINED : topology.kind();
    }

    /** Ends the whole job, with the code as its exit status. */
    public void abort(int errorCode) throws MPIException {
        World.members().abort(errorCode);
    }

    public void setErrhandler(Errhandler handler) throws MPIException {
        errors.handler = handler;
    }

    public Errhandler getErrhandler() throws MPIException {
        return errors.handler;
    }

    public void callErrhandler(int errorCode) throws MPIException {
        errors.call(errorCode);
    }

    public static void reduceLocal(Object inBuf, Object inOutBuf, int count, Datatype type, Op op) throws MPIException {
        Comm self = World.SELF;
        self.errors.run(() -> Reductions.combine(
                self.data(inBuf, count, type), self.data(inOutBuf, count, type), Operator.of(op, type)));
    }

    // mpiJava 1.2

    /** It is {@link MPI#UNDEFINED} on a rank that {@code Create} left out. */
    public int Rank() throws MPIException {
        return Group().getRank();
    }

    public int Size() throws MPIException {
        return Group().getSize();
    }

    public Group Group() throws MPIException {
        return group == null ? getGroup() : group;
    }

    public static int Compare(Comm first, Comm second) throws MPIException {
        return compare(first, second);
    }

    /** As in MPJ Express, any communicator may be freed, and more than once. */
    public void Free() throws MPIException {
        if (!isNull() && !equals(World.ALL) && !equals(World.SELF)) {
            free();
        }
    }

    public boolean Test_inter() throws MPIException {
        return false;
    }

    public Intercomm Create_intercomm(Comm local, int localLeader, int remoteLeader, int tag) throws MPIException {
        throw Intercomm.unsupported();
    }

    public @Nullable Object Attr_get(int keyval) throws MPIException {
        return getAttr(keyval);
    }

    public void Attr_delete(int keyval) throws MPIException {
        deleteAttr(keyval);
    }

    public int Topo_test() throws MPIException {
        return getTopology();
    }

    public void Abort(int errorCode) throws MPIException {
        abort(errorCode);
    }
}
