package mpi;

import static java.util.Objects.requireNonNull;

import java.nio.Buffer;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The collectives among the neighbours of a topology, which only Open MPI's dialect has. */
abstract class NeighbourCollectives extends OpenMpiReductions {

    public void neighborAllGather(
            Object sendBuf, int sendCount, Datatype sendType, Object recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        run(exchange(_ -> data(sendBuf, sendCount, sendType), blocks(sources(), recvBuf, 0, recvCount, recvType)));
    }

    public Request iNeighborAllGather(
            Buffer sendBuf, int sendCount, Datatype sendType, Buffer recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        return begin(
                exchange(_ -> data(sendBuf, sendCount, sendType), blocks(sources(), recvBuf, 0, recvCount, recvType)));
    }

    public void neighborAllGatherv(
            Object sendBuf,
            int sendCount,
            Datatype sendType,
            Object recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(exchange(
                _ -> data(sendBuf, sendCount, sendType),
                blocks(sources(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public Request iNeighborAllGatherv(
            Buffer sendBuf,
            int sendCount,
            Datatype sendType,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        return begin(exchange(
                _ -> data(sendBuf, sendCount, sendType),
                blocks(sources(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public void neighborAllToAll(
            Object sendBuf, int sendCount, Datatype sendType, Object recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        run(exchange(
                blocks(destinations(), sendBuf, 0, sendCount, sendType)::get,
                blocks(sources(), recvBuf, 0, recvCount, recvType)));
    }

    public Request iNeighborAllToAll(
            Buffer sendBuf, int sendCount, Datatype sendType, Buffer recvBuf, int recvCount, Datatype recvType)
            throws MPIException {
        return begin(exchange(
                blocks(destinations(), sendBuf, 0, sendCount, sendType)::get,
                blocks(sources(), recvBuf, 0, recvCount, recvType)));
    }

    public void neighborAllToAllv(
            Object sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Object recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        run(exchange(
                blocks(destinations(), sendBuf, 0, sendCounts, sendDispls, sendType)::get,
                blocks(sources(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    public Request iNeighborAllToAllv(
            Buffer sendBuf,
            int[] sendCounts,
            int[] sendDispls,
            Datatype sendType,
            Buffer recvBuf,
            int[] recvCounts,
            int[] recvDispls,
            Datatype recvType)
            throws MPIException {
        return begin(exchange(
                blocks(destinations(), sendBuf, 0, sendCounts, sendDispls, sendType)::get,
                blocks(sources(), recvBuf, 0, recvCounts, recvDispls, recvType)));
    }

    final <T extends Topology> T topology(Class<T> kind) {
        if (!kind.isInstance(topology)) {
            throw errors.handle(Errors.of(
                    MPI.ERR_TOPOLOGY,
                    "the communicator lacks the topology that this call needs. Test it with getTopology()"));
        }
        return kind.cast(topology);
    }

    private int sources() {
        return topology(Topology.class).sources(rank()).length;
    }

    private int destinations() {
        return topology(Topology.class).destinations(rank()).length;
    }

    private Collective exchange(IntFunction<Data> out, Blocks in) {
        Topology shape = topology(Topology.class);
        int[] sources = shape.sources(rank());
        int[] destinations = shape.destinations(rank());
        Data[] sent = IntStream.range(0, destinations.length).mapToObj(out).toArray(Data[]::new);
        // On a short ring both neighbours are one rank, so there a tag says which way a block goes.
        int ways = shape instanceof Grid ? 1 : 0;
        return members -> {
            Messages hidden = forNeighbours(members).messages;
            Request[] requests = new Request[sources.length + destinations.length];
            Arrays.setAll(requests, i -> {
                int to = i - sources.length;
                return new Request(
                        to < 0
                                ? hidden.beginReceive(in.get(i), sources[i], ~i & ways)
                                : hidden.beginSend(Messages.Mode.STANDARD, sent[to], destinations[to], to & ways));
            });
            for (Request request : requests) {
                var _ = requireNonNull(request.pending).settle();
            }
            Request.waitAll(requests);
        };
    }
}
