/* Sums of outer products, which is what a convolution's weights have for a gradient. */
#pragma once

#include <stddef.h>

#include "base/cpu.h"

/* sums[plane][i][lane] += x[at[k] + i] * dy[plane][k][lane], over k below `n_terms` and for i below
 * `width`, which is a multiple of four. It may read x up to the next multiple of 16. */
typedef struct {
  const float *x;
  const ptrdiff_t *at;
  const float *dy;
  float *sums;
  ptrdiff_t dy_step, sums_step; /* from plane to plane */
  int n_terms, width, n_planes;
} FruitOuterJob;

typedef void (*FruitOuterKernel) (const FruitOuterJob *job);

void fruit_outer_generic (const FruitOuterJob *job);
void fruit_outer_avx2 (const FruitOuterJob *job);
void fruit_outer_avx512 (const FruitOuterJob *job);

static inline FruitOuterKernel
fruit_outer_get (FruitIsa isa)
{
#ifdef __x86_64__
  if (isa != FRUIT_ISA_GENERIC)
    return isa == FRUIT_ISA_AVX512 ? fruit_outer_avx512 : fruit_outer_avx2;
#endif
  return fruit_outer_generic;
}
