package mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A topology of which each rank knows only its own edges. */
final class DistGraph implements Topology {
    /** The ints that tell a rank of one of its edges: whether it comes in, the rank at its other end, and its weight. */
    private static final int EDGE_INTS = 3;

    final int[] sources;
    final int[] sourceWeights;
    final int[] destinations;
    final int[] destinationWeights;
    final boolean isWeighted;

    DistGraph(int[] sources, int @Nullable [] sourceWeights, int[] destinations, int @Nullable [] destinationWeights) {
        this.sources = sources.clone();
        this.destinations = destinations.clone();
        this.sourceWeights = weightsOf(sources, sourceWeights);
        this.destinationWeights = weightsOf(destinations, destinationWeights);
        isWeighted = sourceWeights != null;
    }

    /** Collective. Any rank may name any edge, and tells the ranks at its two ends. */
    static DistGraph collect(Comm comm, int[] sources, int[] degrees, int[] destinations, int @Nullable [] weights) {
        IntStream.Builder[] news =
                Stream.generate(IntStream::builder).limit(comm.size()).toArray(IntStream.Builder[]::new);
        int[] allWeights = weightsOf(destinations, weights);
        int edge = 0;
        for (int i = 0; i < sources.length; i++) {
            for (int end = edge + degrees[i]; edge < end; edge++) {
                int from = Topology.requireRank(sources[i], news.length);
                int to = Topology.requireRank(destinations[edge], news.length);
                news[from].add(0).add(to).add(allWeights[edge]);
                news[to].add(1).add(from).add(allWeights[edge]);
            }
        }
        MemorySegment[] parts = Arrays.stream(news)
                .map(each -> MemorySegment.ofArray(each.build().toArray()))
                .toArray(MemorySegment[]::new);
        List<MemorySegment> heard = new ArrayList<>();
        comm.run(members -> heard.addAll(List.of(members.allToAll(parts, (bytes, _) -> Data.allocate(bytes)))));
        int[] own = heard.stream()
                .flatMapToInt(part -> Arrays.stream(part.toArray(JAVA_INT_UNALIGNED)))
                .toArray();
        return new DistGraph(
                column(own, 1, 1),
                weights == null ? null : column(own, 1, 2),
                column(own, 0, 1),
                weights == null ? null : column(own, 0, 2));
    }

    private static int[] column(int[] edges, int comesIn, int field) {
        return IntStream.iterate(0, at -> at < edges.length, at -> at + EDGE_INTS)
                .filter(at -> edges[at] == comesIn)
                .map(at -> edges[at + field])
                .toArray();
    }

    private static int[] weightsOf(int[] ranks, int @Nullable [] weights) {
        return weights == null ? new int[ranks.length] : Arrays.copyOf(weights, ranks.length);
    }

    @Override
    public int kind() {
        return MPI.DIST_GRAPH;
    }

    @Override
    public int size(int available) {
        IntStream.concat(Arrays.stream(sources), Arrays.stream(destinations))
                .forEach(rank -> Topology.requireRank(rank, available));
        return available;
    }

    @Override
    public int[] sources(int rank) {
        return sources;
    }

    @Override
    public int[] destinations(int rank) {
        return destinations;
    }
}
