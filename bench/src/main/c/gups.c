/* The twin of the example Gups.java. */
#include "twin.h"

#include <stdio.h>

enum { UPDATES_PER_FLUSH = 1024, RUNS = 2 };

static uint64_t seed_of(int owner) {
    return (owner + 1) * 0x9E3779B97F4A7C15ULL;
}

static uint64_t after(uint64_t random) {
    random ^= random << 13;
    random ^= random >> 7;
    return random ^ (random << 17);
}

static int owner_of(uint64_t random) {
    return ((random >> 32) * ranks) >> 32;
}

static void update(MPI_Win table, long words, long updates) {
    /* MPI may read a source until the flush. */
    uint64_t sources[UPDATES_PER_FLUSH], random = seed_of(rank);
    /* Open MPI 4.1 hangs here over TCP with MPI_MODE_NOCHECK. One lock per run costs nothing that shows. */
    MPI_Win_lock_all(0, table);
    for (long done = 0; done < updates; done += UPDATES_PER_FLUSH) {
        for (int i = 0; i < UPDATES_PER_FLUSH && done + i < updates; i++) {
            sources[i] = random = after(random);
            MPI_Aint offset = (random & (words - 1)) * sizeof random;
            MPI_Accumulate(&sources[i], 1, MPI_UINT64_T, owner_of(random), offset, 1, MPI_UINT64_T, MPI_SUM, table);
        }
        MPI_Win_flush_all(table);
    }
    MPI_Win_unlock_all(table);
}

static void check(uint64_t *part, long words, long updates) {
    for (int origin = 0; origin < ranks; origin++) {
        uint64_t random = seed_of(origin);
        for (long i = 0; i < updates; i++) {
            random = after(random);
            if (owner_of(random) == rank) {
                part[random & (words - 1)] -= RUNS * random;
            }
        }
    }
    for (long i = 0; i < words; i++) {
        require(part[i] == 0, "lost an update");
    }
}

void run_gups(int word_bits, long updates) {
    long words = 1L << word_bits;
    /* What WindowOption.LONG_ATOMICS promises to Oriel, in the words of the standard and of Open MPI. */
    MPI_Info promises;
    MPI_Info_create(&promises);
    MPI_Info_set(promises, "accumulate_ops", "same_op");
    MPI_Info_set(promises, "acc_single_intrinsic", "true");
    MPI_Win table;
    uint64_t *part = allocate_window(words * sizeof *part, promises, &table);
    MPI_Info_free(&promises);

    double nanos = 0;
    for (int run = 0; run < RUNS; run++) {
        MPI_Barrier(MPI_COMM_WORLD);
        int64_t start = now_nanos();
        update(table, words, updates);
        nanos = slowest_since(start);
    }
    settle(table);
    check(part, words, updates);
    MPI_Win_free(&table);
    if (rank == 0) {
        printf("gups: %.3f ns per update, correct\n", nanos / updates);
    }
}
