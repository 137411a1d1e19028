#include "count/level.h"

#include "base/numbers.h"

/* Long enough for the wind to show most fruit once, and too short for tracks to be replaced. */
#define PERIOD_SECONDS 2

void
fruit_level_advance (FruitLevel *self, float dt)
{
  self->elapsed += dt;
  if (self->elapsed < PERIOD_SECONDS)
    return;
  self->closed[self->period++ % FRUIT_LEVEL_PERIODS] = self->open;
  self->open = (FruitSum){ 0 };
  self->elapsed = 0;
}

const FruitSum *
fruit_level_get (const FruitLevel *self)
{
  const guint n = MIN (self->period, FRUIT_LEVEL_PERIODS);
  const FruitSum *sum = self->closed;
  float totals[FRUIT_LEVEL_PERIODS];

  if (n == 0)
    return &self->open;
  for (guint i = 0; i < n; i++)
    totals[i] = (float) self->closed[i].all;
  for (const float median = fruit_median (totals, n); (float) sum->all != median;)
    sum++;
  return sum;
}
