/* The twin of the example Transpose.java. */
#include "twin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void transpose(const double *matrix, MPI_Win transposed, long order, int repeats) {
    long side = order / ranks;
    MPI_Datatype column, narrow_column, block_by_rows;
    MPI_Type_vector(side, 1, order, MPI_DOUBLE, &column);
    MPI_Type_create_resized(column, 0, sizeof(double), &narrow_column);
    MPI_Type_vector(side, side, order, MPI_DOUBLE, &block_by_rows);
    MPI_Type_commit(&narrow_column);
    MPI_Type_commit(&block_by_rows);

    MPI_Win_fence(0, transposed);
    for (int repeat = 0; repeat < repeats; repeat++) {
        for (int distance = 0; distance < ranks; distance++) {
            int target = (rank + distance) % ranks;
            MPI_Aint offset = rank * side * sizeof(double);
            MPI_Put(matrix + target * side, side, narrow_column, target, offset, 1, block_by_rows, transposed);
        }
        MPI_Win_fence(0, transposed);
    }
    MPI_Type_free(&block_by_rows);
    MPI_Type_free(&narrow_column);
    MPI_Type_free(&column);
}

void run_transpose(long least_order, int repeats) {
    long rows = (least_order + ranks - 1) / ranks, order = rows * ranks, first_row = rows * rank;
    long bytes = rows * order * sizeof(double);
    double *matrix = allocate(bytes);
    for (long i = 0; i < rows * order; i++) {
        matrix[i] = first_row * order + i;
    }
    MPI_Win window;
    double *strip = allocate_window(bytes, MPI_INFO_NULL, &window);

    /* With no JIT, a few repeats touch every page and open every connection. */
    transpose(matrix, window, order, 3);
    memset(strip, 0, bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start = now_nanos();
    transpose(matrix, window, order, repeats);
    double nanos = slowest_since(start);

    for (long row = 0; row < rows; row++) {
        for (long column = 0; column < order; column++) {
            require(strip[row * order + column] == column * order + first_row + row, "wrong element");
        }
    }
    MPI_Win_free(&window);
    free(matrix);
    if (rank == 0) {
        printf("transpose: %.3f us per transpose, correct\n", nanos / 1e3 / repeats);
    }
}
