/* Orders scores by radix: several times as fast as qsort() on a frame's boxes, and without the
 * memory that it allocates on each call. */
#pragma once

#include <glib.h>

/* Zeroed memory is ready for use. */
typedef struct {
  guint32 *storage;
  guint capacity;
} FruitRanking;

/* The indices of `n` scores that lie `stride` bytes apart, highest first and ties in order.
 * They last until the next call. */
const guint *fruit_rank (FruitRanking *self, const float *scores, gsize stride, guint n);

void fruit_ranking_clear (FruitRanking *self);
