package dev.oriel.bench;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * Large collectives, and the exchanges of whole solvers with their arithmetic left out. A collective's size is that of
 * one rank's block. The twins are in {@code src/main/c/bulk.c}.
 */
final class Bulk {
    private static final int GHOSTED_SIDE = 128;

    // Class A of the NAS Parallel Benchmarks.
    private static final int CG_ROWS = 14_000;
    private static final int MG_SIDE = 256;

    /** A level updates its ghosts for restriction, prolongation, the residual and the smoother. */
    private static final int MG_UPDATES_PER_LEVEL = 4;

    private Bulk() {}

    static Workload broadcast(Trial trial) {
        Communicator ranks = trial.ranks();
        MemorySegment data = trial.source();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ranks.broadcast(Trial.ORIGIN, data);
                    }
                },
                _ -> Data.expectCopy(data, Trial.ORIGIN));
    }

    static Workload allGather(Trial trial) {
        Communicator ranks = trial.ranks();
        MemorySegment source = trial.source();
        MemorySegment result = trial.blocks();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ranks.allGather(source, result);
                    }
                },
                _ -> expectBlocks(trial, result, 0));
    }

    static Workload allToAll(Trial trial) {
        Communicator ranks = trial.ranks();
        MemorySegment source = Data.fill(trial.blocks(), ranks.rank());
        MemorySegment result = trial.blocks();
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        ranks.allToAll(source, result);
                    }
                },
                _ -> expectBlocks(trial, result, ranks.rank() * trial.bytes() / Long.BYTES));
    }

    static Workload ghosts(Trial trial) {
        GlobalArray cube = cube(trial, GHOSTED_SIDE);
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        cube.updateGhosts();
                    }
                },
                _ -> expectGhosts(trial, cube));
    }

    /** One step of conjugate gradients, as the example takes it: all read the whole vector, and sum twice. */
    static Workload conjugateGradients(Trial trial) {
        Communicator ranks = trial.ranks();
        GlobalArray vector = trial.own(GlobalArray.of(JAVA_LONG, CG_ROWS).create(ranks));
        MemorySegment own =
                MemorySegment.ofArray(new long[(int) vector.boxOf(ranks.rank()).elements()]);
        MemorySegment whole = MemorySegment.ofArray(new long[CG_ROWS]);
        MemorySegment local = vector.local();
        Box all = Box.of(new long[1], vector.shape());
        Data.fill(own, ranks.rank());
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps; i++) {
                        local.copyFrom(own);
                        vector.sync();
                        vector.get(all, whole);
                        ranks.allReduce(ranks.allReduce(1.0, Op.SUM), Op.SUM);
                    }
                },
                _ -> Data.expectWords(
                        whole,
                        i -> Data.word(
                                vector.ownerOf(i),
                                i - vector.boxOf(vector.ownerOf(i)).start(0))));
    }

    /** The updates of ghosts in one V-cycle. */
    static Workload multigrid(Trial trial) {
        GlobalArray[] levels = IntStream.iterate(MG_SIDE, side -> side >= 2, side -> side / 2)
                .mapToObj(side -> cube(trial, side))
                .toArray(GlobalArray[]::new);
        return new Workload(
                1,
                steps -> {
                    for (int i = 0; i < steps * MG_UPDATES_PER_LEVEL; i++) {
                        for (GlobalArray level : levels) {
                            level.updateGhosts();
                        }
                    }
                },
                _ -> {
                    for (GlobalArray level : levels) {
                        expectGhosts(trial, level);
                    }
                });
    }

    /** Fills each rank's part of the array with its rank plus one. */
    private static GlobalArray cube(Trial trial, int side) {
        GlobalArray cube = trial.own(GlobalArray.of(JAVA_DOUBLE, side, side, side)
                .grid(0, 1, 1)
                .ghosts(1)
                .periodic(0, 1, 2)
                .create(trial.ranks()));
        cube.local().fill((byte) (trial.ranks().rank() + 1));
        return cube;
    }

    /** Checks the first ghost in memory, a corner, which must hold the other rank's value. */
    private static void expectGhosts(Trial trial, GlobalArray cube) {
        Data.expect(
                "a ghost",
                0x0101_0101_0101_0101L * (trial.peer() + 1),
                cube.local().get(JAVA_LONG, 0));
    }

    private static void expectBlocks(Trial trial, MemorySegment result, long firstWord) {
        long words = trial.bytes() / Long.BYTES;
        Data.expectWords(result, i -> Data.word((int) (i / words), firstWord + i % words));
    }
}
