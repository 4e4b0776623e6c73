package mpi;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reductions of objects. They have no fixed size, so they are gathered and then combined in rank order. */
final class ObjectReductions {
    private ObjectReductions() {}

    static void reduce(Communicator members, int root, ObjectData own, @Nullable Data result, Operator operator) {
        Operator.Operand[] all = operands(own, result == null ? 0 : members.size());
        Moves.EXACT
                .gather(root, own, result == null ? null : blocksOf(all), true)
                .run(members);
        if (result != null) {
            result.fill(fold(all, all.length, operator).data().packed());
        }
    }

    static void scan(Communicator members, ObjectData own, Data result, Operator operator, boolean isExclusive) {
        Operator.Operand[] all = operands(own, members.size());
        Moves.EXACT.allGather(own, blocksOf(all)).run(members);
        int ranks = members.rank() + (isExclusive ? 0 : 1);
        if (ranks > 0) {
            result.fill(fold(all, ranks, operator).data().packed());
        }
    }

    static void reduceScatter(Communicator members, ObjectData own, Data share, int[] counts, Operator operator) {
        Operator.Operand total = members.rank() == 0 ? operands(own, 1)[0] : null;
        reduce(members, 0, own, total == null ? null : total.data(), operator);
        int[] starts = new int[counts.length];
        Arrays.setAll(starts, rank -> rank == 0 ? 0 : starts[rank - 1] + counts[rank - 1]);
        Blocks shares = total == null
                ? null
                : Blocks.at(
                        total.array(),
                        (long) total.offset() * Base.OBJECT.bytes,
                        counts,
                        starts,
                        own.type,
                        counts.length);
        Moves.EXACT.scatter(0, shares, share, true).run(members);
    }

    private static Operator.Operand[] operands(ObjectData like, int count) {
        Operator.Operand[] operands = new Operator.Operand[count];
        Arrays.setAll(
                operands, _ -> Operator.Operand.of(like.arrayType(), Base.OBJECT.bytes, (int) like.count, like.type));
        return operands;
    }

    private static Blocks blocksOf(Operator.Operand[] operands) {
        return Blocks.of(Arrays.stream(operands).map(Operator.Operand::data).toArray(Data[]::new));
    }

    private static Operator.Operand fold(Operator.Operand[] all, int ranks, Operator operator) {
        for (int rank = 1; rank < ranks; rank++) {
            Operator.Operand upper = all[rank];
            requireNonNull(operator.op().function)
                    .apply(
                            all[rank - 1].array(),
                            upper.array(),
                            upper.offset(),
                            (int) upper.data().count,
                            operator.datatype());
        }
        return all[ranks - 1];
    }
}
