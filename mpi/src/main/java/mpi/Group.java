package mpi;

import dev.oriel.Communicator;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An ordered set of the job's ranks. */
public final class Group implements Freeable {
    private static final int NOT_FOUND_YET = Integer.MIN_VALUE;

    /** The members' ranks in {@link MPI#COMM_WORLD}. */
    private final int[] members;

    private int ownRank = NOT_FOUND_YET;
    private boolean isFreed;

    Group(int... members) {
        this.members = members;
    }

    static Group of(Communicator communicator) {
        Communicator world = World.members();
        return new Group(IntStream.range(0, communicator.size())
                .map(rank -> Errors.translating(() -> communicator.rankIn(world, rank)))
                .toArray());
    }

    /** The members' ranks in another group, which must have them all. */
    int[] ranksIn(Group other) {
        int[] ranks = Arrays.stream(members).map(other.positions()).toArray();
        if (Arrays.stream(ranks).anyMatch(rank -> rank == MPI.UNDEFINED)) {
            throw Errors.of(
                    MPI.ERR_GROUP,
                    "the group has a rank that the communicator or window lacks. Make it from their own group");
        }
        return ranks;
    }

    /** Maps a rank of the world to its rank here. */
    private IntUnaryOperator positions() {
        Map<Integer, Integer> positions = new HashMap<>();
        for (int member : members) {
            positions.put(member, positions.size());
        }
        return member -> positions.getOrDefault(member, MPI.UNDEFINED);
    }

    private int member(int rank) {
        return members[Topology.requireRank(rank, members.length)];
    }

    private Group filter(Group other, boolean inOther) {
        IntUnaryOperator positions = other.positions();
        return new Group(Arrays.stream(members)
                .filter(member -> (positions.applyAsInt(member) != MPI.UNDEFINED) == inOther)
                .toArray());
    }

    /** Each range is a first rank, a last one and a stride. */
    private int[] expand(int[][] ranges) {
        return Arrays.stream(ranges)
                .flatMapToInt(range -> {
                    if (range.length < 3 || range[2] == 0) {
                        throw Errors.of(
                                MPI.ERR_ARG,
                                Arrays.toString(range)
                                        + " is no range. Give a first rank, a last one and a stride that is not 0");
                    }
                    return LongStream.rangeClosed(0, Math.floorDiv((long) range[1] - range[0], range[2]))
                            .mapToInt(step -> Topology.requireRank((int) (range[0] + step * range[2]), members.length));
                })
                .toArray();
    }

    // Open MPI

    public int getSize() throws MPIException {
        return members.length;
    }

    public int getRank() throws MPIException {
        if (ownRank == NOT_FOUND_YET) {
            ownRank = positions().applyAsInt(World.members().rank());
        }
        return ownRank;
    }

    /** The group stays usable, so that freeing a constant does no harm. */
    @Override
    public void free() throws MPIException {
        isFreed = !equals(MPI.GROUP_EMPTY);
    }

    public boolean isNull() {
        return isFreed;
    }

    public static int[] translateRanks(Group from, int[] ranks, Group to) throws MPIException {
        IntUnaryOperator positions = to.positions();
        return Arrays.stream(ranks)
                .map(rank -> rank == MPI.PROC_NULL ? rank : positions.applyAsInt(from.member(rank)))
                .toArray();
    }

    public static int compare(Group first, Group second) throws MPIException {
        if (Arrays.equals(first.members, second.members)) {
            return MPI.IDENT;
        }
        return first.getSize() == second.getSize() && difference(first, second).getSize() == 0
                ? MPI.SIMILAR
                : MPI.UNEQUAL;
    }

    public static Group union(Group first, Group second) throws MPIException {
        return new Group(IntStream.concat(Arrays.stream(first.members), Arrays.stream(second.members))
                .distinct()
                .toArray());
    }

    public static Group intersection(Group first, Group second) throws MPIException {
        return first.filter(second, true);
    }

    public static Group difference(Group first, Group second) throws MPIException {
        return first.filter(second, false);
    }

    public Group incl(int[] ranks) throws MPIException {
        if (Arrays.stream(ranks).distinct().count() < ranks.length) {
            throw Errors.of(MPI.ERR_RANK, Arrays.toString(ranks) + " has a rank twice. Name each once");
        }
        return new Group(Arrays.stream(ranks).map(this::member).toArray());
    }

    public Group excl(int[] ranks) throws MPIException {
        return difference(this, incl(ranks));
    }

    public Group rangeIncl(int[][] ranges) throws MPIException {
        return incl(expand(ranges));
    }

    public Group rangeExcl(int[][] ranges) throws MPIException {
        return excl(expand(ranges));
    }

    // mpiJava 1.2

    public int Size() throws MPIException {
        return getSize();
    }

    public int Rank() throws MPIException {
        return getRank();
    }

    public static int[] Translate_ranks(Group from, int[] ranks, Group to) throws MPIException {
        return translateRanks(from, ranks, to);
    }

    public static int Compare(Group first, Group second) throws MPIException {
        return compare(first, second);
    }

    public static Group Union(Group first, Group second) throws MPIException {
        return union(first, second);
    }

    public static Group Intersection(Group first, Group second) throws MPIException {
        return intersection(first, second);
    }

    public static Group Difference(Group first, Group second) throws MPIException {
        return difference(first, second);
    }

    public Group Incl(int[] ranks) throws MPIException {
        return incl(ranks);
    }

    public Group Excl(int[] ranks) throws MPIException {
        return excl(ranks);
    }

    public Group Range_incl(int[][] ranges) throws MPIException {
        return rangeIncl(ranges);
    }

    public Group Range_excl(int[][] ranges) throws MPIException {
        return rangeExcl(ranges);
    }

    /** Does nothing. It is mpiJava's name for {@link #free}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"})
    public void finalize() throws MPIException {}
}
