package mpi;

import java.nio.Buffer;
import java.util.Arrays;

/** The collectives that combine data, in Open MPI's dialect. Those with one buffer work in place. */
abstract class OpenMpiReductions extends OpenMpiMoves {

    public void reduce(Object sendBuf, Object recvBuf, int count, Datatype type, Op op, int root) throws MPIException {
        run(reducing(sendBuf, 0, recvBuf, 0, count, type, op, root));
    }

    public Request iReduce(Buffer sendBuf, Buffer recvBuf, int count, Datatype type, Op op, int root)
            throws MPIException {
        return begin(reducing(sendBuf, 0, recvBuf, 0, count, type, op, root));
    }

    public void reduce(Object buf, int count, Datatype type, Op op, int root) throws MPIException {
        run(reducing(buf, 0, buf, 0, count, type, op, root));
    }

    public Request iReduce(Buffer buf, int count, Datatype type, Op op, int root) throws MPIException {
        return begin(reducing(buf, 0, buf, 0, count, type, op, root));
    }

    public void allReduce(Object sendBuf, Object recvBuf, int count, Datatype type, Op op) throws MPIException {
        run(allReducing(sendBuf, 0, recvBuf, 0, count, type, op));
    }

    public Request iAllReduce(Buffer sendBuf, Buffer recvBuf, int count, Datatype type, Op op) throws MPIException {
        return begin(allReducing(sendBuf, 0, recvBuf, 0, count, type, op));
    }

    public void allReduce(Object buf, int count, Datatype type, Op op) throws MPIException {
        run(allReducing(buf, 0, buf, 0, count, type, op));
    }

    public Request iAllReduce(Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return begin(allReducing(buf, 0, buf, 0, count, type, op));
    }

    public void reduceScatter(Object sendBuf, Object recvBuf, int[] counts, Datatype type, Op op) throws MPIException {
        run(scattering(sendBuf, 0, recvBuf, 0, counts, type, op));
    }

    public Request iReduceScatter(Buffer sendBuf, Buffer recvBuf, int[] counts, Datatype type, Op op)
            throws MPIException {
        return begin(scattering(sendBuf, 0, recvBuf, 0, counts, type, op));
    }

    public void reduceScatter(Object buf, int[] counts, Datatype type, Op op) throws MPIException {
        run(scattering(buf, 0, buf, 0, counts, type, op));
    }

    public Request iReduceScatter(Buffer buf, int[] counts, Datatype type, Op op) throws MPIException {
        return begin(scattering(buf, 0, buf, 0, counts, type, op));
    }

    public void reduceScatterBlock(Object sendBuf, Object recvBuf, int count, Datatype type, Op op)
            throws MPIException {
        run(scattering(sendBuf, 0, recvBuf, 0, forEachRank(count), type, op));
    }

    public Request iReduceScatterBlock(Buffer sendBuf, Buffer recvBuf, int count, Datatype type, Op op)
            throws MPIException {
        return begin(scattering(sendBuf, 0, recvBuf, 0, forEachRank(count), type, op));
    }

    public void reduceScatterBlock(Object buf, int count, Datatype type, Op op) throws MPIException {
        run(scattering(buf, 0, buf, 0, forEachRank(count), type, op));
    }

    public Request iReduceScatterBlock(Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return begin(scattering(buf, 0, buf, 0, forEachRank(count), type, op));
    }

    public void scan(Object sendBuf, Object recvBuf, int count, Datatype type, Op op) throws MPIException {
        run(scanning(sendBuf, 0, recvBuf, 0, count, type, op, false));
    }

    public Request iScan(Buffer sendBuf, Buffer recvBuf, int count, Datatype type, Op op) throws MPIException {
        return begin(scanning(sendBuf, 0, recvBuf, 0, count, type, op, false));
    }

    public void scan(Object buf, int count, Datatype type, Op op) throws MPIException {
        run(scanning(buf, 0, buf, 0, count, type, op, false));
    }

    public Request iScan(Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return begin(scanning(buf, 0, buf, 0, count, type, op, false));
    }

    public void exScan(Object sendBuf, Object recvBuf, int count, Datatype type, Op op) throws MPIException {
        run(scanning(sendBuf, 0, recvBuf, 0, count, type, op, true));
    }

    public Request iExScan(Buffer sendBuf, Buffer recvBuf, int count, Datatype type, Op op) throws MPIException {
        return begin(scanning(sendBuf, 0, recvBuf, 0, count, type, op, true));
    }

    public void exScan(Object buf, int count, Datatype type, Op op) throws MPIException {
        run(scanning(buf, 0, buf, 0, count, type, op, true));
    }

    public Request iExScan(Buffer buf, int count, Datatype type, Op op) throws MPIException {
        return begin(scanning(buf, 0, buf, 0, count, type, op, true));
    }

    private int[] forEachRank(int count) {
        int[] counts = new int[size()];
        Arrays.fill(counts, count);
        return counts;
    }
}
