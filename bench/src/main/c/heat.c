/* The twin of the example Heat.java. */
#include "twin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FROM_ABOVE, FROM_BELOW, RUNS = 3 };

static const struct {
    double height;
    int down, across;
} waves[] = {{1, 1, 1}, {0.6, 2, 3}, {0.5, 7, 5}};

/* The window holds two planes, then the two signals on a cache line of their own. Offsets are in bytes. */
static MPI_Win window;
static char *memory;
static int size, rows, above, below;
static long row_bytes, plane_bytes, current, signals;
static int64_t signals_sent;

static int rows_before(int owner) {
    return (long)size * owner / ranks;
}

static int rows_of(int owner) {
    return rows_before(owner + 1) - rows_before(owner);
}

static double *row_in(long plane, int row) {
    return (double *)(memory + plane + row * row_bytes);
}

static void put_edges(void) {
    if (above != MPI_PROC_NULL) {
        MPI_Aint halo = current + (rows_of(above) + 1) * row_bytes;
        MPI_Put(row_in(current, 1), size + 2, MPI_DOUBLE, above, halo, size + 2, MPI_DOUBLE, window);
    }
    if (below != MPI_PROC_NULL) {
        MPI_Put(row_in(current, rows), size + 2, MPI_DOUBLE, below, current, size + 2, MPI_DOUBLE, window);
    }
}

static void relax_row(double *restrict to, const double *restrict from, long width) {
    for (long column = 1; column < width - 1; column++) {
        to[column] = 0.25 * (from[column - width] + from[column + width] + from[column - 1] + from[column + 1]);
    }
}

static void relax(void) {
    long next = plane_bytes - current;
    for (int row = 1; row <= rows; row++) {
        relax_row(row_in(next, row), row_in(current, row), size + 2);
    }
    current = next;
}

static void step_with_fences(int steps) {
    MPI_Win_fence(0, window);
    for (int step = 0; step < steps; step++) {
        put_edges();
        MPI_Win_fence(0, window);
        relax();
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void step_with_exchanges(int steps) {
    int members[2], count = 0;
    if (above != MPI_PROC_NULL) {
        members[count++] = above;
    }
    if (below != MPI_PROC_NULL) {
        members[count++] = below;
    }
    MPI_Group all, neighbours;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, count, members, &neighbours);
    for (int step = 0; step < steps; step++) {
        MPI_Win_post(neighbours, 0, window);
        MPI_Win_start(neighbours, 0, window);
        put_edges();
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        relax();
    }
    MPI_Group_free(&neighbours);
    MPI_Group_free(&all);
}

static void send_signal(int target, int signal) {
    static const int64_t one = 1;
    if (target != MPI_PROC_NULL) {
        MPI_Accumulate(&one, 1, MPI_INT64_T, target, signals + 8 * signal, 1, MPI_INT64_T, MPI_SUM, window);
    }
}

static void await_signal(int sender, int signal) {
    volatile int64_t *count = (int64_t *)(memory + signals) + signal;
    while (sender != MPI_PROC_NULL && *count < signals_sent) {
        /* Over TCP, nothing arrives unless the target is inside MPI. */
        int found;
        MPI_Iprobe(sender, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Win_sync(window);
}

/* MPI has no put that signals, so a flush must keep the signal behind its row. */
static void step_with_signals(int steps) {
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (int step = 0; step < steps; step++) {
        put_edges();
        MPI_Win_flush_all(window);
        send_signal(above, FROM_BELOW);
        send_signal(below, FROM_ABOVE);
        MPI_Win_flush_all(window);
        signals_sent++;
        await_signal(above, FROM_ABOVE);
        await_signal(below, FROM_BELOW);
        relax();
    }
    MPI_Win_unlock_all(window);
}

static void exact_row(double *cells, int row, int steps) {
    double angle = M_PI / (size + 1);
    memset(cells, 0, row_bytes);
    for (size_t i = 0; i < sizeof waves / sizeof *waves; i++) {
        double decay = pow((cos(waves[i].down * angle) + cos(waves[i].across * angle)) / 2, steps);
        double height = waves[i].height * decay * sin(waves[i].down * angle * (rows_before(rank) + row));
        for (int column = 1; column <= size; column++) {
            cells[column] += height * sin(waves[i].across * angle * column);
        }
    }
}

static void check(int steps) {
    double *exact = allocate(row_bytes);
    for (int row = 1; row <= rows; row++) {
        exact_row(exact, row, steps);
        for (int column = 1; column <= size; column++) {
            require(fabs(row_in(current, row)[column] - exact[column]) < 1e-9, "wrong temperature");
        }
    }
    free(exact);
}

int run_heat(const char *name, int plate_size, int steps) {
    void (*stepper)(int) = strcmp(name, "heat-fence") == 0      ? step_with_fences
                           : strcmp(name, "heat-exchange") == 0 ? step_with_exchanges
                           : strcmp(name, "heat-signals") == 0  ? step_with_signals
                                                                : NULL;
    if (!stepper) {
        return 0;
    }
    size = plate_size;
    rows = rows_of(rank);
    above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    row_bytes = (size + 2L) * sizeof(double);
    plane_bytes = ((size + ranks - 1) / ranks + 2L) * row_bytes;
    signals = 2 * plane_bytes + 64;
    current = signals_sent = 0;
    memory = allocate_window(signals + 128, MPI_INFO_NULL, &window);

    double nanos = 0;
    for (int run = 0; run < RUNS; run++) {
        for (int row = 1; row <= rows; row++) {
            exact_row(row_in(current, row), row, 0);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        int64_t start = now_nanos();
        stepper(steps);
        nanos = slowest_since(start);
    }
    check(steps);
    MPI_Win_free(&window);
    if (rank == 0) {
        printf("%s: %.3f us per step, correct\n", name, nanos / 1e3 / steps);
    }
    return 1;
}
