package mpi;

/** The collectives in mpiJava's dialect. */
abstract class MpiJavaCollectives extends Comm {
    MpiJavaCollectives(String name) {
        super(name);
    }

    public void Barrier() throws MPIException {
        run(Moves.barrier());
    }

    public void Bcast(Object buf, int offset, int count, Datatype type, int root) throws MPIException {
        run(Moves.ROOMY.broadcast(root, data(buf, offset, count, type)));
    }

    public void Gather(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.ROOMY.gather(
                root,
                data(sendBuf, sendOffset, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, recvOffset, recvCount, recvType)),
                false));
    }

    public void Gatherv(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.ROOMY.gather(
                root,
                data(sendBuf, sendOffset, sendCount, sendType),
                atRoot(root, () -> blocks(size(), recvBuf, recvOffset, recvCounts, recvDispls, recvType)),
                true));
    }

    public void Scatter(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.ROOMY.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, sendOffset, sendCount, sendType)),
                data(recvBuf, recvOffset, recvCount, recvType),
                false));
    }

    public void Scatterv(
            Object sendBuf,
            int sendOffset,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType,
            int root)
            throws MPIException {
        run(Moves.ROOMY.scatter(
                root,
                atRoot(root, () -> blocks(size(), sendBuf, sendOffset, sendCounts, sendDispls, sendType)),
                data(recvBuf, recvOffset, recvCount, recvType),
                true));
    }

    public void Allgather(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType)
            throws MPIException {
        run(Moves.ROOMY.allGather(
                data(sendBuf, sendOffset, sendCount, sendType),
                blocks(size(), recvBuf, recvOffset, recvCount, recvType)));
    }

    public void Allgatherv(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(Moves.ROOMY.allGather(
                data(sendBuf, sendOffset, sendCount, sendType),
                blocks(size(), recvBuf, recvOffset, recvCounts, recvDispls, recvType)));
    }

    public void Alltoall(
            Object sendBuf,
            int sendOffset,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int recvCount,
            Datatype recvType)
            throws MPIException {
        run(Moves.ROOMY.allToAll(
                blocks(size(), sendBuf, sendOffset, sendCount, sendType),
                blocks(size(), recvBuf, recvOffset, recvCount, recvType)));
    }

    public void Alltoallv(
            Object sendBuf,
            int sendOffset,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Object recvBuf,
            int recvOffset,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(Moves.ROOMY.allToAll(
                blocks(size(), sendBuf, sendOffset, sendCounts, sendDispls, sendType),
                blocks(size(), recvBuf, recvOffset, recvCounts, recvDispls, recvType)));
    }

    public void Reduce(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int count, Datatype type, Op op, int root)
            throws MPIException {
        run(reducing(sendBuf, sendOffset, recvBuf, recvOffset, count, type, op, root));
    }

    public void Allreduce(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int count, Datatype type, Op op)
            throws MPIException {
        run(allReducing(sendBuf, sendOffset, recvBuf, recvOffset, count, type, op));
    }

    public void Reduce_scatter(
            Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int[] counts, Datatype type, Op op)
            throws MPIException {
        run(scattering(sendBuf, sendOffset, recvBuf, recvOffset, counts, type, op));
    }

    public void Scan(Object sendBuf, int sendOffset, Object recvBuf, int recvOffset, int count, Datatype type, Op op)
            throws MPIException {
        run(scanning(sendBuf, sendOffset, recvBuf, recvOffset, count, type, op, false));
    }
}
