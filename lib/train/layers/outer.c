/* Built once for each width of vector. */
#include "train/layers/outer.h"

#if defined(__AVX512F__)
#define OUTER fruit_outer_avx512
#define LANES 16
#elif defined(__AVX2__)
#define OUTER fruit_outer_avx2
#define LANES 8
#else
#define OUTER fruit_outer_generic
#define LANES 4
#endif

#define PLANE 16
#define PARTS (PLANE / LANES)
#define UNROLL _Pragma ("GCC unroll 16")

typedef float Floats __attribute__ ((vector_size (4 * LANES), aligned (4), may_alias));

/* Callers pass constants for the tile's size, so that it stays in registers. */
static inline __attribute__ ((always_inline)) void
add_tiles (const FruitOuterJob *job, ptrdiff_t plane, int n_planes, int n_rows)
{
  const int n_vectors = n_planes * PARTS;

  for (int first = 0; first < job->width; first += n_rows) {
    const float *x = job->x + first, *dy = job->dy + plane * job->dy_step;
    Floats tile[16] = { 0 };

    for (int k = 0; k < job->n_terms; k++, dy += PLANE) {
      const float *values = x + job->at[k];

      UNROLL
      for (int i = 0; i < n_rows * n_vectors; i++)
        tile[i] += values[i / n_vectors] *
                   ((const Floats *) (dy + i % n_vectors / PARTS * job->dy_step))[i % PARTS];
    }
    UNROLL
    for (int i = 0; i < n_rows * n_vectors; i++) {
      const ptrdiff_t row = first + i / n_vectors;

      if (row < job->width)
        ((Floats *) (job->sums + (plane + i % n_vectors / PARTS) * job->sums_step +
                     row * PLANE))[i % PARTS] += tile[i];
    }
  }
}

void
OUTER (const FruitOuterJob *job)
{
  int plane = 0;

  for (; PARTS == 1 && plane + 2 <= job->n_planes; plane += 2)
    add_tiles (job, plane, 2, 8);
  for (; plane < job->n_planes; plane++)
    add_tiles (job, plane, 1, PARTS == 1 ? 16 : 4);
}
