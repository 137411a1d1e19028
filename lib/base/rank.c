#include "base/rank.h"

#include <string.h>

const guint *
fruit_rank (FruitRanking *self, const float *scores, gsize stride, guint n)
{
  if (n >= self->capacity) {
    self->capacity = 2 * n + 1;
    self->storage = g_renew (guint32, self->storage, (gsize) 3 * self->capacity);
  }

  guint32 *keys = self->storage, *order = keys + n, *next = order + n;
  guint starts[4][256] = { 0 };

  for (guint i = 0; i < n; i++) {
    guint32 bits;

    /* As unsigned numbers, these keys rise as the scores fall. */
    memcpy (&bits, (const char *) scores + i * stride, sizeof bits);
    keys[i] = bits >> 31 ? bits : bits ^ 0x7fffffff;
    order[i] = i;
    for (int digit = 0; digit < 4; digit++)
      starts[digit][keys[i] >> 8 * digit & 0xff]++;
  }
  for (int digit = 0; digit < 4; digit++) {
    guint32 *const previous = order;

    for (guint value = 0, sum = 0; value < 256; value++) {
      sum += starts[digit][value];
      starts[digit][value] = sum - starts[digit][value];
    }
    for (guint i = 0; i < n; i++)
      next[starts[digit][keys[previous[i]] >> 8 * digit & 0xff]++] = previous[i];
    order = next;
    next = previous;
  }
  return order;
}

void
fruit_ranking_clear (FruitRanking *self)
{
  g_clear_pointer (&self->storage, g_free);
  self->capacity = 0;
}
