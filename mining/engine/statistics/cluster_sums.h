/* Sums of pattern matches by resampling cluster. */
#pragma once

#include <stdint.h>

/* Sides of games. Each array has an element for each row, and `clusters` has two. */
typedef struct {
    int64_t count;
    const int64_t *sides; /* 2 * game + side. */
    const int32_t *clusters, *strata;
    const double *weights;
} WeightedSides;

/* `flags` has side flags, by game and column. A row's credit in a column is 1 if only its side
 * matches, `shared_credit` if both sides do, and otherwise 0. Adds credit * weight to
 * cluster_sums[cluster][column] for both of the row's clusters, and the credit to
 * stratum_sums[stratum][column]. */
void add_cluster_sums(const uint8_t *flags, int64_t column_count, const WeightedSides *rows,
                      double shared_credit, double *cluster_sums, double *stratum_sums);
