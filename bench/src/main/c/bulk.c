/* The twins of Bulk.java, and of the large cases of Coordination.java. C has only one kind of array. */
#include "twin.h"

#include <stdlib.h>
#include <string.h>

enum { GHOSTED_SIDE = 128, CG_ROWS = 14000, MG_SIDE = 256, MG_LEVELS = 8, MG_UPDATES_PER_LEVEL = 4, AXES = 3 };

/* One rank's half of a periodic cube, with a layer of ghosts. Along each axis, the faces to send and to receive. */
struct slab {
    double *cells;
    MPI_Datatype lowest[AXES], highest[AXES], below[AXES], above[AXES];
};

/* The state of the case that is running. */
static int peer, words;
static uint64_t *source, *result;
static struct slab slabs[MG_LEVELS];
static int levels;

static MPI_Datatype face(const int sizes[AXES], int axis, int index) {
    int thin[AXES], starts[AXES] = {0};
    memcpy(thin, sizes, sizeof thin);
    thin[axis] = 1;
    starts[axis] = index;
    MPI_Datatype type;
    MPI_Type_create_subarray(AXES, sizes, thin, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void add_slab(int side) {
    int sizes[AXES] = {side / 2 + 2, side + 2, side + 2};
    long bytes = 8L * sizes[0] * sizes[1] * sizes[2];
    struct slab *slab = &slabs[levels++];
    slab->cells = memset(allocate(bytes), rank + 1, bytes);
    for (int axis = 0; axis < AXES; axis++) {
        slab->below[axis] = face(sizes, axis, 0);
        slab->lowest[axis] = face(sizes, axis, 1);
        slab->highest[axis] = face(sizes, axis, sizes[axis] - 2);
        slab->above[axis] = face(sizes, axis, sizes[axis] - 1);
    }
}

/* Axis by axis, which fills the edges and corners too. */
static void update_ghosts(struct slab *slab) {
    for (int axis = 0; axis < AXES; axis++) {
        int neighbour = axis == 0 ? peer : rank;
        MPI_Request requests[4];
        MPI_Irecv(slab->cells, 1, slab->above[axis], neighbour, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(slab->cells, 1, slab->below[axis], neighbour, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(slab->cells, 1, slab->lowest[axis], neighbour, 0, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(slab->cells, 1, slab->highest[axis], neighbour, 1, MPI_COMM_WORLD, &requests[3]);
        MPI_Status statuses[4];
        MPI_Waitall(4, requests, statuses);
    }
}

static void ping_pong(int steps) {
    for (int i = 0; i < steps; i++) {
        if (rank == ORIGIN) {
            MPI_Send(source, words, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD);
        }
        MPI_Recv(result, words, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank != ORIGIN) {
            MPI_Send(source, words, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD);
        }
    }
}

static void all_reduce(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Allreduce(source, result, words, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void broadcast(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Bcast(source, words, MPI_UINT64_T, ORIGIN, MPI_COMM_WORLD);
    }
}

static void all_gather(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Allgather(source, words, MPI_UINT64_T, result, words, MPI_UINT64_T, MPI_COMM_WORLD);
    }
}

static void all_to_all(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Alltoall(source, words, MPI_UINT64_T, result, words, MPI_UINT64_T, MPI_COMM_WORLD);
    }
}

static void ghosts(int steps) {
    for (int i = 0; i < steps; i++) {
        update_ghosts(&slabs[0]);
    }
}

static void conjugate_gradients(int steps) {
    for (int i = 0; i < steps; i++) {
        double sum = 1;
        all_gather(1);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void multigrid(int steps) {
    for (int i = 0; i < steps * MG_UPDATES_PER_LEVEL; i++) {
        for (int level = 0; level < levels; level++) {
            update_ghosts(&slabs[level]);
        }
    }
}

/* Each check says whether word i of a block is right. */

static int was_received(int i) {
    return result[i] == word(peer, i);
}

static int was_summed(int i) {
    return result[i] == word(ORIGIN, i) + word(TARGET, i);
}

static int was_broadcast(int i) {
    return source[i] == word(ORIGIN, i);
}

static int was_gathered(int i) {
    return result[i] == word(ORIGIN, i) && result[words + i] == word(TARGET, i);
}

static int was_exchanged(int i) {
    return result[i] == word(ORIGIN, rank * words + i) && result[words + i] == word(TARGET, rank * words + i);
}

static const struct benchmark {
    const char *name;
    int bytes, operations;
    /* The sides of the cubes, which halve from one to the other. */
    int largest_side, smallest_side;
    void (*loop)(int steps);
    int (*check)(int i);
} benchmarks[] = {
    {"send1m", 1 << 20, 2, 0, 1, ping_pong, was_received},
    {"allreduce1m", 1 << 20, 1, 0, 1, all_reduce, was_summed},
    {"arraysend1m", 1 << 20, 2, 0, 1, ping_pong, was_received},
    {"arraysum1m", 1 << 20, 1, 0, 1, all_reduce, was_summed},
    {"broadcast64k", 64 << 10, 1, 0, 1, broadcast, was_broadcast},
    {"broadcast1m", 1 << 20, 1, 0, 1, broadcast, was_broadcast},
    {"allgather64k", 64 << 10, 1, 0, 1, all_gather, was_gathered},
    {"allgather1m", 1 << 20, 1, 0, 1, all_gather, was_gathered},
    {"alltoall64k", 64 << 10, 1, 0, 1, all_to_all, was_exchanged},
    {"alltoall1m", 1 << 20, 1, 0, 1, all_to_all, was_exchanged},
    {"ghosts", 0, 1, GHOSTED_SIDE, GHOSTED_SIDE, ghosts, NULL},
    {"nascg", CG_ROWS / 2 * 8, 1, 0, 1, conjugate_gradients, was_gathered},
    {"nasmg", 0, 1, MG_SIDE, 2, multigrid, NULL},
};

static void set_up(const struct benchmark *benchmark) {
    peer = 1 - rank;
    words = benchmark->bytes / 8;
    source = allocate(2L * benchmark->bytes);
    result = allocate(2L * benchmark->bytes);
    for (int i = 0; i < 2 * words; i++) {
        source[i] = word(rank, i);
    }
    for (int side = benchmark->largest_side; side >= benchmark->smallest_side; side /= 2) {
        add_slab(side);
    }
}

static void check_and_tear_down(const struct benchmark *benchmark) {
    for (int i = 0; i < words; i++) {
        require(benchmark->check(i), "wrong data");
    }
    while (levels > 0) {
        struct slab *slab = &slabs[--levels];
        require(*(char *)slab->cells == peer + 1, "a wrong ghost");
        for (int axis = 0; axis < AXES; axis++) {
            MPI_Type_free(&slab->lowest[axis]);
            MPI_Type_free(&slab->highest[axis]);
            MPI_Type_free(&slab->below[axis]);
            MPI_Type_free(&slab->above[axis]);
        }
        free(slab->cells);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    free(source);
    free(result);
}

int run_bulk_case(const char *name, int64_t measure_nanos) {
    for (size_t i = 0; i < sizeof benchmarks / sizeof *benchmarks; i++) {
        const struct benchmark *benchmark = &benchmarks[i];
        if (strcmp(benchmark->name, name) == 0) {
            set_up(benchmark);
            struct timing timing = measure(benchmark->loop, measure_nanos);
            check_and_tear_down(benchmark);
            print_row(name, benchmark->bytes, benchmark->operations, timing);
            return 1;
        }
    }
    return 0;
}
