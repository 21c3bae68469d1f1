/* Products with the design matrix of the parts model, whose rows are assembled on the fly. */
#pragma once

#include "sparse_rows.h"

/* Row g is the row fixed_rows[g] of `fixed`, followed by the contrasts of the side flags in row g
 * of `actions`. */
typedef struct {
    RowIndex fixed, actions;
    const double *fixed_values;
    const int32_t *fixed_rows;
    const uint8_t *flags;
} ActionDesign;

/* Writes the product of each row with `coefficients` to `products`. */
void multiply_design(const ActionDesign *design, const double *coefficients, double *products);

/* For the design X, adds X' residuals to `scores`, and to `products` a matrix P for which P + P' is
 * X' diag(weights) X. Returns false if memory is exhausted. */
bool add_normal_equations(const ActionDesign *design, const double *weights,
                          const double *residuals, double *products, double *scores);

/* Writes the design as a CSR matrix without zero contrasts. Returns false if the entries of `fixed`
 * and `actions` in all rows exceed `capacity`. */
bool expand_design(const ActionDesign *design, int64_t capacity, int64_t *offsets, int32_t *columns,
                   double *values);

/* The pair design of n actions has a column for the synergy of each pair i < j in row-major order,
 * and then one for the counter of i against j: n (n - 1) in all. The functions below require
 * strictly ascending columns in each row of `design->actions`, and return false if memory is
 * exhausted. */
enum { PAIR_SUM_COUNT = 3 };

/* For the pair design P and the design X, adds P' diag(weights) X to `products`. Adds to the
 * PAIR_SUM_COUNT `sums` of each pair: P' residuals, |P|' weights and |P|' is_included. */
bool add_pair_sums(const ActionDesign *design, const double *weights, const double *residuals,
                   const uint8_t *is_included, double *products, double *sums);

/* Writes the product of each row of the pair design with `coefficients` to `products`. */
bool multiply_pair_design(const ActionDesign *design, const double *coefficients, double *products);
