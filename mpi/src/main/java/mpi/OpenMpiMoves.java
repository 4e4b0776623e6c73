package mpi;

import java.nio.Buffer;

/** The collectives that only move data, in Open MPI's dialect. */
abstract class OpenMpiMoves extends OpenMpiMessages {

    public void barrier() throws MPIException {
        run(Moves.barrier());
    }

    public Request iBarrier() throws MPIException {
        return begin(Moves.barrier());
    }

    public void bcast(Object buf, int count, Datatype type, int root) throws MPIException {
        run(Moves.ROOMY.broadcast(root, data(buf, count, type)));
    }

    public Request iBcast(Buffer buf, int count, Datatype type, int root) throws MPIException {
        return begin(Moves.EXACT.broadcast(root, data(buf, count, type)));
    }

    public void gather(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.EXACT.gather(
                root,
                data(sendBuf, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, 0, recvCount, recvType)),
                false));
    }

    public Request iGather(
            Buffer sendBuf,
            int sendCount,
            Datatype sendType,
            Buffer recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        return begin(Moves.EXACT.gather(
                root,
                data(sendBuf, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, 0, recvCount, recvType)),
                false));
    }

    /** In place: the root's own block stays where it is. */
    public void gather(Object buf, int count, Datatype type, int root) throws MPIException {
        run(gatherInPlace(buf, count, type, root));
    }

    public Request iGather(Buffer buf, int count, Datatype type, int root) throws MPIException {
        return begin(gatherInPlace(buf, count, type, root));
    }

    public void gatherv(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.EXACT.gather(
                root,
                data(sendBuf, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)),
                true));
    }

    public Request iGatherv(
            Buffer sendBuf,
            int sendCount,
            Datatype sendType,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType,
            int root)
            throws MPIException {
        return begin(Moves.EXACT.gather(
                root,
                data(sendBuf, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)),
                true));
    }

    /** In place, for the root. */
    public void gatherv(Object buf, int[] counts, int[] displs, Datatype type, int root) throws MPIException {
        run(Moves.EXACT.gatherInPlace(root, blocks(size(), buf, 0, counts, displs, type)));
    }

    public Request iGatherv(Buffer buf, int[] counts, int[] displs, Datatype type, int root) throws MPIException {
        return begin(Moves.EXACT.gatherInPlace(root, blocks(size(), buf, 0, counts, displs, type)));
    }

    /** For the ranks other than the root. */
    public void gatherv(Object buf, int count, Datatype type, int root) throws MPIException {
        run(Moves.EXACT.gather(root, data(buf, count, type), null, true));
    }

    public Request iGatherv(Buffer buf, int count, Datatype type, int root) throws MPIException {
        return begin(Moves.EXACT.gather(root, data(buf, count, type), null, true));
    }

    public void scatter(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.EXACT.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, 0, sendCount, sendType)),
                data(recvBuf, recvCount, recvType),
                false));
    }

    public Request iScatter(
            Buffer sendBuf,
            int sendCount,
            Datatype sendType,
            Buffer recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        return begin(Moves.EXACT.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, 0, sendCount, sendType)),
                data(recvBuf, recvCount, recvType),
                false));
    }

    /** In place: the root's own block stays where it is. */
    public void scatter(Object buf, int count, Datatype type, int root) throws MPIException {
        run(scatterInPlace(buf, count, type, root));
    }

    public Request iScatter(Buffer buf, int count, Datatype type, int root) throws MPIException {
        return begin(scatterInPlace(buf, count, type, root));
    }

    public void scatterv(
            Object sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Object recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.EXACT.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, 0, sendCounts, sendDispls, sendType)),
                data(recvBuf, recvCount, recvType),
                true));
    }

    public Request iScatterv(
            Buffer sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Buffer recvBuf,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        return begin(Moves.EXACT.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, 0, sendCounts, sendDispls, sendType)),
                data(recvBuf, recvCount, recvType),
                true));
    }

    /** In place, for the root. */
    public void scatterv(Object buf, int[] counts, int[] displs, Datatype type, int root) throws MPIException {
        run(Moves.EXACT.scatterInPlace(root, blocks(size(), buf, 0, counts, displs, type)));
    }

    public Request iScatterv(Buffer buf, int[] counts, int[] displs, Datatype type, int root) throws MPIException {
        return begin(Moves.EXACT.scatterInPlace(root, blocks(size(), buf, 0, counts, displs, type)));
    }

    /** For the ranks other than the root. */
    public void scatterv(Object buf, int count, Datatype type, int root) throws MPIException {
        run(Moves.EXACT.scatter(root, null, data(buf, count, type), true));
    }

    public Request iScatterv(Buffer buf, int count, Datatype type, int root) throws MPIException {
        return begin(Moves.EXACT.scatter(root, null, data(buf, count, type), true));
    }

    public void allGather(
            Object sendBuf, int sendCount, Datatype sendType, Object recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        run(Moves.EXACT.allGather(data(sendBuf, sendCount, sendType), blocks(size(), recvBuf, 0, recvCount, recvType)));
    }

    public Request iAllGather(
            Buffer sendBuf, int sendCount, Datatype sendType, Buffer recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        return begin(Moves.EXACT.allGather(
                data(sendBuf, sendCount, sendType), blocks(size(), recvBuf, 0, recvCount, recvType)));
    }

    public void allGather(Object buf, int count, Datatype type) throws MPIException {
        run(Moves.EXACT.allGatherInPlace(rank(), blocks(size(), buf, 0, count, type)));
    }

    public Request iAllGather(Buffer buf, int count, Datatype type) throws MPIException {
        return begin(Moves.EXACT.allGatherInPlace(rank(), blocks(size(), buf, 0, count, type)));
    }

    public void allGatherv(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(Moves.EXACT.allGather(
                data(sendBuf, sendCount, sendType), blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public Request iAllGatherv(
            Buffer sendBuf,
            int sendCount,
            Datatype sendType,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        return begin(Moves.EXACT.allGather(
                data(sendBuf, sendCount, sendType), blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public void allGatherv(Object buf, int[] counts, int[] displs, Datatype type) throws MPIException {
        run(Moves.EXACT.allGatherInPlace(rank(), blocks(size(), buf, 0, counts, displs, type)));
    }

    public Request iAllGatherv(Buffer buf, int[] counts, int[] displs, Datatype type) throws MPIException {
        return begin(Moves.EXACT.allGatherInPlace(rank(), blocks(size(), buf, 0, counts, displs, type)));
    }

    public void allToAll(
            Object sendBuf, int sendCount, Datatype sendType, Object recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        run(Moves.EXACT.allToAll(
                blocks(size(), sendBuf, 0, sendCount, sendType), blocks(size(), recvBuf, 0, recvCount, recvType)));
    }

    public Request iAllToAll(
            Buffer sendBuf, int sendCount, Datatype sendType, Buffer recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        return begin(Moves.EXACT.allToAll(
                blocks(size(), sendBuf, 0, sendCount, sendType), blocks(size(), recvBuf, 0, recvCount, recvType)));
    }

    public void allToAllv(
            Object sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Object recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(Moves.EXACT.allToAll(
                blocks(size(), sendBuf, 0, sendCounts, sendDispls, sendType),
                blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public Request iAllToAllv(
            Buffer sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        return begin(Moves.EXACT.allToAll(
                blocks(size(), sendBuf, 0, sendCounts, sendDispls, sendType),
                blocks(size(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public void allToAllw(
            Buffer sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype[] sendTypes,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype[] recvTypes)
            throws MPIException {
        run(Moves.EXACT.allToAll(
                blocks(sendBuf, sendCounts, sendDispls, sendTypes),
                blocks(recvBuf, recvCounts, recvDispls, recvTypes)));
    }

    public Request iAllToAllw(
            Buffer sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype[] sendTypes,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype[] recvTypes)
            throws MPIException {
        return begin(Moves.EXACT.allToAll(
                blocks(sendBuf, sendCounts, sendDispls, sendTypes),
                blocks(recvBuf, recvCounts, recvDispls, recvTypes)));
    }

    private Collective gatherInPlace(Object buf, int count, Datatype type, int root) {
        return rank() == root
                ? Moves.EXACT.gatherInPlace(root, blocks(size(), buf, 0, count, type))
                : Moves.EXACT.gather(root, data(buf, count, type), null, false);
    }

    private Collective scatterInPlace(Object buf, int count, Datatype type, int root) {
        return rank() == root
                ? Moves.EXACT.scatterInPlace(root, blocks(size(), buf, 0, count, type))
                : Moves.EXACT.scatter(root, null, data(buf, count, type), false);
    }
}
