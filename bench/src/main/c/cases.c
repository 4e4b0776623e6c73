/* The twins of Twelve.java, and of send8, barrier and allreduce8. */
#include "twin.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 4 << 20, SCATTERED_PUTS = 256, WORDS_PER_CACHE_LINE = 8, COLUMN_STRIDE = 16 };

/* The state of the case that is running. */
static MPI_Win window;
static MPI_Group peer_group;
static MPI_Datatype column_type;
static int peer, bytes;
static uint64_t *memory, *source, *destination, count;

static void fill(uint64_t *words) {
    for (int i = 0; i < bytes / 8; i++) {
        words[i] = word(rank, i);
    }
}

static void fill_window(void) {
    fill(memory);
}

static void fill_doubles(void) {
    for (int i = 0; i < bytes / 8; i++) {
        double value = i + 1;
        memcpy(&source[i], &value, sizeof value);
    }
}

static void idle(int steps) {
    (void)steps;
}

static void put(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Put(source, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(TARGET, window);
    }
}

static void get(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Get(destination, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, window);
        MPI_Win_flush(TARGET, window);
    }
}

static void fetch_and_add(int steps) {
    uint64_t one = 1, old;
    for (int i = 0; i < steps; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, TARGET, 0, MPI_SUM, window);
        MPI_Win_flush(TARGET, window);
        if (old != count++) {
            require(0, "fetched a wrong value");
        }
    }
}

static void compare_and_swap(int steps) {
    for (int i = 0; i < steps; i++) {
        uint64_t expected = count, value = ++count, old;
        MPI_Compare_and_swap(&value, &expected, &old, MPI_UINT64_T, TARGET, 0, window);
        MPI_Win_flush(TARGET, window);
        if (old != expected) {
            require(0, "fetched a wrong value");
        }
    }
}

static void scattered_puts(int steps) {
    for (int i = 0; i < steps; i++) {
        for (int j = 0; j < SCATTERED_PUTS; j++) {
            MPI_Aint line = j * 167 & (SCATTERED_PUTS - 1);
            MPI_Put(source, 8, MPI_BYTE, TARGET, line * WORDS_PER_CACHE_LINE * 8, 8, MPI_BYTE, window);
        }
        MPI_Win_flush(TARGET, window);
    }
}

static void accumulate(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Accumulate(source, bytes / 8, MPI_DOUBLE, TARGET, 0, bytes / 8, MPI_DOUBLE, MPI_SUM, window);
        MPI_Win_flush(TARGET, window);
    }
}

static void column(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Put(source, bytes / 8, MPI_DOUBLE, TARGET, 0, 1, column_type, window);
        MPI_Win_flush(TARGET, window);
    }
}

static void lock_put(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, window);
        MPI_Put(source, bytes, MPI_BYTE, TARGET, 0, bytes, MPI_BYTE, window);
        MPI_Win_unlock(TARGET, window);
    }
}

static void fence_put(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Put(source, bytes, MPI_BYTE, peer, 0, bytes, MPI_BYTE, window);
        MPI_Win_fence(0, window);
    }
}

static void pscw_put(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Win_post(peer_group, 0, window);
        MPI_Win_start(peer_group, 0, window);
        MPI_Put(source, bytes, MPI_BYTE, peer, 0, bytes, MPI_BYTE, window);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
    }
}

static void ping_pong(int steps) {
    for (int i = 0; i < steps; i++) {
        if (rank == ORIGIN) {
            MPI_Send(source, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        }
        MPI_Recv(destination, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank != ORIGIN) {
            MPI_Send(source, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        }
    }
}

static void barrier(int steps) {
    for (int i = 0; i < steps; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void all_reduce(int steps) {
    uint64_t sum = word(ORIGIN, 0) + word(TARGET, 0);
    for (int i = 0; i < steps; i++) {
        MPI_Allreduce(source, destination, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        if (*destination != sum) {
            require(0, "got a wrong sum");
        }
    }
}

/* Each check says whether word i of a step's data is right. */

static int was_put(int i, long steps) {
    (void)steps;
    return memory[i] == word(peer, i);
}

static int was_fetched(int i, long steps) {
    (void)steps;
    return destination[i] == word(peer, i);
}

static int was_counted(int i, long steps) {
    return memory[i] == (uint64_t)steps;
}

static int was_scattered(int i, long steps) {
    (void)steps;
    return memory[i * WORDS_PER_CACHE_LINE] == word(ORIGIN, 0);
}

static int was_summed(int i, long steps) {
    double sum;
    memcpy(&sum, &memory[i], sizeof sum);
    return sum == (double)(i + 1) * steps;
}

static int was_strided(int i, long steps) {
    (void)steps;
    return memory[i * COLUMN_STRIDE] == word(ORIGIN, i);
}

static const struct benchmark {
    const char *name;
    int bytes, operations;
    enum { LOCKED, FENCED, OWN_EPOCHS } epoch;
    void (*prepare)(void);
    /* By rank. */
    void (*loops[2])(int steps);
    int (*checks[2])(int i, long steps);
} benchmarks[] = {
    {"put8", 8, 1, LOCKED, NULL, {put, idle}, {NULL, was_put}},
    {"get8", 8, 1, LOCKED, fill_window, {get, idle}, {was_fetched, NULL}},
    {"fadd", 8, 1, LOCKED, NULL, {fetch_and_add, idle}, {NULL, was_counted}},
    {"cas", 8, 1, LOCKED, NULL, {compare_and_swap, idle}, {NULL, was_counted}},
    {"put8x256", SCATTERED_PUTS * 8, 1, LOCKED, NULL, {scattered_puts, idle}, {NULL, was_scattered}},
    {"put1m", 1 << 20, 1, LOCKED, NULL, {put, idle}, {NULL, was_put}},
    {"get1m", 1 << 20, 1, LOCKED, fill_window, {get, idle}, {was_fetched, NULL}},
    {"acc64k", 8192 * 8, 1, LOCKED, fill_doubles, {accumulate, idle}, {NULL, was_summed}},
    {"column4k", 4096 * 8, 1, LOCKED, NULL, {column, idle}, {NULL, was_strided}},
    {"lockput", 8, 1, OWN_EPOCHS, NULL, {lock_put, idle}, {NULL, was_put}},
    {"fenceput", 8, 1, FENCED, NULL, {fence_put, fence_put}, {was_put, was_put}},
    {"pscwput", 8, 1, OWN_EPOCHS, NULL, {pscw_put, pscw_put}, {was_put, was_put}},
    {"fenceput2k", 258 * 8, 1, FENCED, NULL, {fence_put, fence_put}, {was_put, was_put}},
    {"send8", 8, 2, OWN_EPOCHS, NULL, {ping_pong, ping_pong}, {was_fetched, was_fetched}},
    {"barrier", 0, 1, OWN_EPOCHS, NULL, {barrier, barrier}, {NULL, NULL}},
    {"allreduce8", 8, 1, OWN_EPOCHS, NULL, {all_reduce, all_reduce}, {NULL, NULL}},
};

static void set_up(const struct benchmark *benchmark) {
    peer = 1 - rank;
    bytes = benchmark->bytes;
    count = 0;
    memory = allocate_window(WINDOW_BYTES, MPI_INFO_NULL, &window);
    source = allocate(bytes);
    destination = allocate(bytes);
    fill(source);
    if (benchmark->prepare) {
        benchmark->prepare();
    }
    MPI_Group all;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &peer, &peer_group);
    MPI_Group_free(&all);
    MPI_Type_vector(bytes / 8, 1, COLUMN_STRIDE, MPI_DOUBLE, &column_type);
    MPI_Type_commit(&column_type);
    settle(window);
    if (benchmark->epoch == LOCKED) {
        MPI_Win_lock_all(0, window);
    } else if (benchmark->epoch == FENCED) {
        MPI_Win_fence(0, window);
    }
}

static void check_and_tear_down(const struct benchmark *benchmark, long steps) {
    if (benchmark->epoch == LOCKED) {
        MPI_Win_unlock_all(window);
    } else if (benchmark->epoch == FENCED) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    }
    settle(window);
    for (int i = 0; benchmark->checks[rank] && i < bytes / 8; i++) {
        require(benchmark->checks[rank](i, steps), "wrong data");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&column_type);
    MPI_Group_free(&peer_group);
    MPI_Win_free(&window);
    free(source);
    free(destination);
}

int run_case(const char *name, int64_t measure_nanos) {
    require(ranks == 2, "the cases take two ranks");
    for (size_t i = 0; i < sizeof benchmarks / sizeof *benchmarks; i++) {
        const struct benchmark *benchmark = &benchmarks[i];
        if (strcmp(benchmark->name, name) == 0) {
            set_up(benchmark);
            struct timing timing = measure(benchmark->loops[rank], measure_nanos);
            check_and_tear_down(benchmark, timing.steps);
            print_row(name, bytes, benchmark->operations, timing);
            return 1;
        }
    }
    return 0;
}
